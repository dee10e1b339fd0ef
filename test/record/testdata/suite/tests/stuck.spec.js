const fs = require('node:fs');
const { test } = require('./page');

test('ends first', () => {});

test('waits for ever', async ({ page, site }) => {
  await page.goto(site);
  fs.writeFileSync('waiting', '');
  await page.locator('#missing').click();
});
