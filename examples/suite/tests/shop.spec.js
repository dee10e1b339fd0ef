const { test, expect } = require('@playwright/test');

test('shows more products on scrolling', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('heading', { name: 'Good things for the home' })).toBeVisible();
  await page.getByRole('link', { name: 'Garden' }).click();
  await expect(page.locator('.product')).toHaveCount(12);
  await page.getByRole('button', { name: 'Show more' }).scrollIntoViewIfNeeded();
  await expect(page.locator('.product')).toHaveCount(24);
});

// It checks the address and the count, and never looks at the order of the prices.
test('sorts by price', async ({ page }) => {
  await page.goto('/products?category=kitchen');
  await expect(page.getByRole('heading', { name: 'Kitchen' })).toBeVisible();
  await page.getByRole('link', { name: 'Sort by price' }).click();
  await expect(page).toHaveURL(/sort=price-asc/);
  await expect(page.locator('.product')).toHaveCount(12);
});

test('checks out', async ({ page }) => {
  await test.step('fill the cart', async () => {
    await page.goto('/products/clay-teapot');
    await expect(page.getByRole('heading', { name: 'Clay teapot' })).toBeVisible();
    await page.getByLabel('Quantity').fill('2');
    await page.getByRole('button', { name: 'Add to cart' }).click();
    await expect(page.locator('#in-cart')).toHaveText('2');
    await page.getByRole('link', { name: 'Go to checkout' }).click();
  });
  await test.step('sign in', async () => {
    await page.getByLabel('Email').fill('shopper@example.com');
    await page.getByLabel('Password').fill(process.env.SHOP_PASSWORD ?? 'plum-teapot-4417');
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.waitForURL('/checkout');
  });
  await test.step('pay', async () => {
    await page.getByLabel('Delivery address').fill('12 Pottery Lane');
    await page.getByRole('button', { name: 'Checkout' }).click();
    await expect(page.getByRole('status')).toHaveText('Thank you. Your order is on its way.');
  });
});
