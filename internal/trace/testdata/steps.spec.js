const { test, expect } = require('@playwright/test');

test.use({ baseURL: 'http://shop.test', launchOptions: { executablePath: process.env.CHROMIUM || undefined } });

const cart = `<!doctype html><h1>Cart</h1><button>Pay "now" >> it's due</button><label>Email <input></label><input placeholder="Code">
<ul><li>Pot</li><li class="last">Tea <b data-testid="price">$5</b></li></ul><iframe srcdoc="<p>Inside</p>"></iframe>
<button id="more" onclick="this.textContent++">0</button>`;

test('every kind of step', async ({ page }) => {
  await page.route('**/*', route => route.fulfill({ contentType: 'text/html', body: cart }));
  await page.goto('/cart');
  await page.getByRole('button', { name: `Pay "now" >> it's due`, exact: true }).click();
  await test.step('form', () => test.step('address', () => page.getByLabel(/e-?mail/i).fill('ann@example.test')));
  await page.keyboard.press('Tab');
  await page.locator('li', { hasText: 'Tea' }).filter({ has: page.getByTestId('price') }).last().hover();
  await page.frameLocator('iframe').getByText('Inside').click();
  await page.getByPlaceholder('Code').scrollIntoViewIfNeeded();
  await page.mouse.wheel(0, 100);
  await page.evaluate(() => window.scrollTo(0, 0));

  await page.locator('li').allTextContents();
  await page.evaluate(() => document.title);
  await page.waitForSelector('h1');
  await page.screenshot();

  await expect(page).toHaveURL(/cart$/);
  await expect(page.locator('//h2')).not.toBeVisible();
  await expect.soft(page.getByRole('heading', { level: 1 })).toContainText('Car');
  await expect(page.locator('li')).toHaveCount(2);
  await expect(page.locator('li').nth(1)).toHaveAttribute('class', 'last');
  expect(2).not.toBe(3);
  let polls = 0;
  await expect.poll(() => ++polls, { timeout: 60_000 }).toBe(3);
  let tries = 0;
  await expect(async () => {
    await page.locator('#more').click();
    await expect(page.locator('#more')).toHaveText('2', { timeout: ++tries === 1 ? 200 : 60_000 });
  }).toPass();
});
