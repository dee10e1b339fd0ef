const { test } = require('./page');

test('traces by hand', async ({ context, page, site }) => {
  await page.goto(site);
  await context.tracing.start({ snapshots: true });
  await page.locator('h1').click();
  await context.tracing.stop({ path: 'out/by-hand.zip' });
  await page.locator('h1').hover();
});
