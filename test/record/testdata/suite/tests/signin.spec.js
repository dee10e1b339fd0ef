const { test, expect } = require('./page');

test.describe('sign-in', () => {
  test('greets', { annotation: { type: 'issue', description: 'SHOP-7' } }, async ({ page, site }, testInfo) => {
    await page.goto(site);
    await page.locator('#password').fill('made-up-Pw-5512');
    await expect(page.locator('h1')).toHaveText('Welcome back');
    await testInfo.attach('notes', { body: 'signed in with made-up-Pw-5512', contentType: 'text/plain' });
    testInfo.annotations.push({ type: 'account', description: 'made-up-Pw-5512' });
    console.log('typed made-up-Pw-5512');
  });

  test('logs an error', async ({ page, site }) => {
    await page.goto(site);
    await page.getByRole('button').click();
  });

  test('is known to be wrong', async ({ page, site }) => {
    test.fail();
    await page.goto(site);
    await expect(page.locator('h1')).toHaveText('Goodbye', { timeout: 100 });
  });

  test.skip('remembers me', () => {});

  test('hangs', async ({ page, site }) => {
    await page.goto(site);
    test.setTimeout(1);
    await page.locator('#missing').click();
  });
});
