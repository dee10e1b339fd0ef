const { test } = require('@playwright/test');
const { kase, expect, doc, list, html, json, url } = require('./shop');

test.use({ trace: { mode: 'on', sources: false, screenshots: false, attachments: false, snapshots: false } });

const unseen = ['sort_order_ascending', 'no_server_errors', 'no_failed_requests', 'no_broken_images', 'no_placeholder_text', 'no_blank_page'];

kase('rule-traced-without-snapshots', { rules: { ...Object.fromEntries(unseen.map(name => [name, 'not_checked'])), no_console_errors: 'fired' } }, async ({ page, routes }) => {
  routes['/api/stock'] = json({}, 500);
  routes['/products'] = html(doc(list(['$9.00', '$5.00', 'NaN']) + '<img src="/gone.png"><script>fetch("/api/stock"); console.error("no stock")</script>'));
  await page.goto(url + '/products?sort=price-asc');
  await expect(page.locator('h1')).toHaveText('Shop');
});
kase('cause-no-network-log', { cause: ['unknown'] }, async ({ page, stop, checkout }) => {
  await page.goto(url + '/cart');
  await stop();
  await checkout();
});
