const { test, expect } = require('@playwright/test');

test.use({ viewport: { width: 900, height: 600 }, locale: 'de-DE' });
test.beforeEach(({ page }) => page.goto('./'));

test('uses every widget', async ({ page, context }) => {
  const said = page.getByRole('status');
  await expect(page).toHaveTitle(/^widgets$/i);
  await expect(page.locator('#context')).toHaveText('900 de-DE');
  await page.getByLabel('Name').fill('costs ${5}');
  await page.getByLabel('Name').pressSequentially('!');
  await page.keyboard.press('Enter');
  await expect(said).toHaveText(/^entered (?=.*costs).*!/);
  await page.getByLabel('Agree').check();
  await expect(page.getByLabel('Agree')).toBeChecked();
  await page.locator('#sizes').selectOption([{ label: 'Small' }, { label: 'Large' }]);
  await expect(page.locator('#sizes')).toHaveValues(['s', 'l']);
  await page.locator('#target').click({ button: 'right', modifiers: ['Shift'] });
  await expect(said).toHaveText('right with shift');
  await page.locator('#box').dragTo(page.locator('#bin'));
  await expect(said).toHaveText('dropped');

  page.once('dialog', (dialog) => dialog.accept('Ann'));
  await page.locator('#ask').click();
  await expect(said).toHaveText('answer Ann');
  await page.locator('#confirm').click();
  await expect(said).toHaveText('confirmed false');

  await page.locator('#file').setInputFiles({ name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('from memory') });
  await expect(said).toHaveText('uploaded note.txt: from memory');
  const chooser = page.waitForEvent('filechooser');
  await page.locator('#choose').click();
  await (await chooser).setFiles('invoice.txt');
  await expect(said).toContainText('invoice.txt: from disk');

  await page.frameLocator('#frame').getByRole('button').click();
  await expect(page.frameLocator('#frame').getByRole('button')).toHaveText('Pressed');
  const [popup] = await Promise.all([context.waitForEvent('page'), page.getByText('New tab').click()]);
  await expect(popup.locator('h1')).toHaveText('Other');
  await popup.close();

  await expect(page.locator('li')).toHaveText(['one', /^tw/, 'three']);
  await expect(page.locator('h1')).toHaveCSS('color', 'rgb(0, 0, 255)');
  await expect(page.locator('h1')).toContainClass('big');
  await expect(page.locator('#sizes')).toHaveAttribute('multiple');
  await expect(page.locator('#agree')).toHaveJSProperty('checked', true);
  await expect(page.locator('ul')).toMatchAriaSnapshot('- list:\n  - listitem: one');
  await expect(page.locator('#far')).not.toBeInViewport();
  await page.mouse.move(300, 300);
  await page.mouse.wheel(0, 3000);
  await expect(page.locator('#far')).toBeInViewport();
  await page.evaluate((text) => { document.title = text.title; }, { title: 'Renamed' });
  await page.waitForFunction(() => document.title === 'Renamed');
  await page.getByRole('link', { name: 'Other page' }).click();
  await page.waitForURL('**/other');
  await expect(page).toHaveURL('/other');
  expect(await page.title()).toBe('Other');
});

test('mocks the stock', async ({ page }) => {
  const answers = [
    (route) => route.fulfill({ json: { left: 2 } }),
    (route) => route.abort(),
    (route) => route.continue(),
    (route) => route.fulfill({ status: 503, body: 'sold out' }),
  ];
  await page.route('**/api/stock*', (route) => answers.shift()(route));
  for (const text of ['200 {"left":2}', 'no network', '200 real stock', '503 sold out']) {
    await page.locator('#load').click();
    await expect(page.getByRole('status')).toHaveText(text);
  }
});

test('signs in', async ({ page }) => {
  await page.getByLabel('Password').fill('made-up-pw-4410');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByRole('status')).toHaveText('welcome');
});

test('prepares its browser', async ({ page, browser, playwright, baseURL }) => {
  const api = await playwright.request.newContext({ baseURL: `${baseURL}/api/`, extraHTTPHeaders: { 'x-shop': 'north' } });
  await api.post('stock', { data: { left: 7 } });
  await page.addInitScript(() => { window.prepared = 'yes'; });
  await page.clock.setFixedTime(new Date('2031-05-06T00:00:00Z'));
  await page.reload();
  await page.evaluate(() => { document.title = `${window.prepared} ${new Date().getFullYear()}`; });
  await expect(page).toHaveTitle('yes 2031');
  await page.frames()[1].click('button');
  await expect(page.frameLocator('#frame').getByRole('button')).toHaveText('Pressed');
  await (await page.$('#target')).dblclick();
  await expect(page.getByRole('status')).toHaveText('double');
  await page.locator('#missing').click({ timeout: 100 }).catch(() => {});
  const second = await (await browser.newContext({ viewport: { width: 400, height: 600 } })).newPage();
  await second.goto('/');
  await expect(second.locator('#context')).toHaveText('400 de-DE');
  await page.locator('#far').scrollIntoViewIfNeeded();
  await expect(page.locator('#far')).toBeInViewport();
});

test('fails on a list', async ({ page }) => {
  await page.locator('#target').hover();
  await expect(page.locator('li')).toHaveText(['one', 'two', 'four'], { timeout: 500 });
});

test('fails in its own code', async ({ page }) => {
  expect(await page.locator('li').count()).toBe(4);
});

test.describe('with a hook that cleans up', () => {
  test.afterEach(({ page }) => page.goto('/other'));

  test('waits for an address', async ({ page }) => {
    await page.locator('#missing').click({ timeout: 100 }).catch(() => {});
    await page.locator('#target').hover();
    await page.waitForURL('**/other', { timeout: 500 });
  });
});

test('acts through a script that is not recorded', async ({ page }) => {
  await page.locator('#load').evaluate((button) => button.click());
  await expect(page.getByText('plenty')).toBeVisible({ timeout: 500 });
});

test('needs a session', async ({ page, context, baseURL }) => {
  await context.addCookies([{ name: 'session', value: 'made-up-session-9921', url: baseURL }]);
  await page.goto('/orders/');
  await expect(page.getByText('No orders')).toBeHidden({ timeout: 500 });
});
