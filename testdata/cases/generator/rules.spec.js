const { kase, expect, doc, list, html, json, url, PORT } = require('./shop');

const universal = ['no_console_errors', 'no_uncaught_exceptions', 'no_server_errors', 'no_failed_requests', 'no_broken_images', 'no_placeholder_text', 'no_blank_page'];
const quiet = Object.fromEntries(universal.map(name => [name, 'clean']));
const only = (rules, mentions) => ({ rules: { ...quiet, ...rules }, mentions });
const sort = (result, mentions) => ({ rules: { sort_order_ascending: result }, mentions });
const sorted = '/products?sort=price-asc';
const other = `http://metrics.test:${PORT}`;
const never = () => {};
const after = (ms, answer) => (q, r) => setTimeout(() => answer(q, r), ms);
const script = source => (q, r) => { r.writeHead(200, { 'content-type': 'text/javascript' }); r.end(source); };
const picture = (q, r) => { r.writeHead(200, { 'content-type': 'image/svg+xml' }); r.end('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'); };
const visit = (path, body, more = {}) => async ({ page, routes }) => {
  Object.assign(routes, { [path.split('?')[0]]: html(body) }, more);
  await page.goto(url + path);
  await expect(page).toHaveTitle('Shop');
  if (body.includes('done()')) await expect(page.locator('body')).toHaveClass('done', { timeout: 20000 });
};
const done = '<script>const done = () => { document.body.className = "done"; }</script>';

kase('rule-french-prices', sort('fired', 'item 3 (999,00 €) is below item 2 (1 299,00 €)'),
  visit(sorted, doc(list(['9,50&nbsp;€', '1&#8239;299,00&nbsp;€', '999,00&nbsp;€']), '', 'fr')));
kase('rule-prices-in-no-language', sort('not_checked'), visit(sorted, doc(list(['5 €', '1.299 €', '40 €']), '', '')));
kase('rule-prices-in-the-wrong-language', sort('not_checked'), visit(sorted, doc(list(['9,50 €', '120,00 €', '1.299 €']))));
kase('rule-two-prices-in-one', sort('not_checked'), visit(sorted, doc(list(['$5.00', '<del>$30.00</del> $9.00', '$12.00']))));
kase('rule-hidden-old-price-and-sold-out', sort('clean'), visit(sorted, doc(list(['$5.00', '<del hidden>$30.00</del>$9.00', 'Sold out', '$12.00']))));
kase('rule-all-prices-hidden', sort('not_checked'), visit(sorted, doc(`<details><summary>All</summary>${list(['$9.00', '$5.00'])}</details>`)));
kase('rule-list-in-a-frame', sort('fired'), async ({ page, routes }) => {
  Object.assign(routes, { '/products': html(doc('<iframe src="/frame"></iframe>')), '/frame': html(doc(list(['$9.00', '$5.00']))) });
  await page.goto(url + sorted);
  await expect(page.frameLocator('iframe').locator('.price')).toHaveCount(2);
});
kase('rule-list-in-a-shadow-root', sort('fired'), visit(sorted, doc(`<div id="host"></div>
  <script>document.getElementById('host').attachShadow({ mode: 'open' }).innerHTML = '${list(['$9.00', '$5.00'])}'</script>`)));
const maybeHidden = '<style>ul { container-type: inline-size } @container (min-width: 300px) { li:nth-child(2) { display: none } }</style>';
kase('rule-undecided-item-matters', sort('not_checked'), visit(sorted, doc(list(['$5.00', '$99.00', '$12.00']), maybeHidden)));
kase('rule-undecided-item-in-order', sort('clean'), visit(sorted, doc(list(['$5.00', '$9.00', '$12.00']), maybeHidden)));
kase('rule-undecided-item-beside-a-bug', sort('fired', 'item 2 ($5.00) is below item 1 ($12.00)'), visit(sorted, doc(list(['$12.00', '$9.00', '$5.00']), maybeHidden)));

const sortsOnClick = (before, answer) => async ({ page, routes }) => {
  routes['/api/sorted'] = answer;
  routes['/products'] = html(doc(`<button>Sort</button><div id="list">${list(before)}</div><script>document.querySelector('button').onclick = async () => {
    history.pushState(0, '', '?sort=price-asc'); document.getElementById('list').innerHTML = await (await fetch('/api/sorted')).json(); };</script>`));
  await page.goto(url + '/products');
  await Promise.all([page.waitForRequest('**/api/sorted'), page.getByRole('button').click()]);
  await expect(page).toHaveURL(/sort/);
};
kase('rule-test-ends-mid-sort', sort('not_checked'), sortsOnClick(['$12.00', '$5.00'], never));
kase('rule-stale-list-happens-to-be-in-order', sort('not_checked'), sortsOnClick(['$5.00', '$12.00'], never));
kase('rule-next-click-waits-for-the-sort', sort('clean'), async fixtures => {
  await sortsOnClick(['$12.00', '$5.00'], after(1500, json(list(['$5.00', '$12.00']) + '<input type="checkbox">')))(fixtures);
  await fixtures.page.getByRole('checkbox').check();
});
kase('rule-slow-sort-that-is-wrong', sort('fired', 'item 2 ($24.00) is below item 1 ($120.00)'), async fixtures => {
  await sortsOnClick(['$5.00', '$9.00', '$12.00'], after(500, json(list(['$120.00', '$24.00']))))(fixtures);
  await expect(fixtures.page.locator('.price')).toHaveCount(2);
});
const sortsOnATimer = result => async ({ page, routes }) => {
  routes['/products'] = html(doc(`<button>Sort</button><input><div id="list">${list(['$12.00', '$5.00'])}</div><script>document.querySelector('button').onclick = () => {
    history.pushState(0, '', '?sort=price-asc'); setTimeout(() => { document.getElementById('list').innerHTML = '${list(result, 'id="new"')}'; }, 2000); };</script>`));
  await page.goto(url + '/products');
  await page.getByRole('button').click();
  await page.getByRole('textbox').fill('tea');
  await expect(page.locator('#new')).toBeVisible();
};
kase('rule-test-types-while-a-timer-sorts', sort('clean'), sortsOnATimer(['$5.00', '$12.00']));
kase('rule-test-types-while-a-timer-fails-to-sort', sort('fired'), sortsOnATimer(['$12.00', '$5.00']));
kase('rule-bug-beside-a-long-poll', only({ sort_order_ascending: 'fired' }), visit(sorted,
  doc(list(['$9.00', '$5.00']) + '<script>fetch("/api/poll").catch(() => {}); new EventSource("/api/news")</script>'), { '/api/poll': never, '/api/news': never }));

const basket = (lines, total) => doc(lines.map(line => `<p class="line">Tea <b class="amount">${line}</b></p>`).join('') + `<p id="total">Total: ${total}</p>`);
kase('rule-total-of-awkward-cents', { rules: { cart_total: 'clean' } }, visit('/cart', basket(['$0.10', '$0.20', '$19.99', '-$5.00'], '$15.29')));
kase('rule-total-is-wrong', { rules: { cart_total: 'fired' }, mentions: 'expected the sum (29.5) to equal Total: $25.00' },
  visit('/cart', basket(['$20.00', '$9.50'], '$25.00')));

const rows = ids => ids.map(id => `<p class="product" data-id="${id}" style="height: 300px">Item ${id}</p>`).join('');
const scrolls = (change, count) => async ({ page, routes }) => {
  routes['/feed'] = html(doc(`<main>${rows([1, 2, 3])}</main><script>addEventListener('scroll', () => { document.querySelector('main').innerHTML ${change}; }, { once: true })</script>`));
  await page.goto(url + '/feed');
  await page.mouse.wheel(0, 500);
  await expect(page.locator('.product')).toHaveCount(count);
};
kase('rule-scroll-adds-items', { rules: { no_duplicates: 'clean', scrolling_keeps_items: 'clean' } }, scrolls(`+= '${rows([4, 5])}'`, 5));
kase('rule-scroll-repeats-an-item', { rules: { no_duplicates: 'fired' }, mentions: 'item 4 (3) repeats item 3' }, scrolls(`+= '${rows([3, 4])}'`, 5));
kase('rule-scroll-loses-an-item', { rules: { scrolling_keeps_items: 'fired' }, mentions: 'item 1 (Item 1)' }, scrolls(`= '${rows([2, 3, 4, 5])}'`, 4));

const search = count => doc(`${done}<p id="count"></p><script>fetch('/api/search?q=tea').then(r => r.json())
  .then(found => { document.getElementById('count').textContent = ${count} + ' results'; done(); })</script>`);
const found = { '/api/search': json({ total: 42, items: [1, 2] }) };
kase('rule-count-matches-the-api', { rules: { count_matches_api: 'clean' } }, visit('/search', search('found.total'), found));
kase('rule-count-differs-from-the-api', { rules: { count_matches_api: 'fired' }, mentions: '(42)' }, visit('/search', search('found.items.length'), found));
kase('rule-count-with-no-api-call', { rules: { count_matches_api: 'not_checked' } }, visit('/search', doc('<p id="count">3 results</p>')));

kase('rule-third-party-noise', only({}), visit('/cart', doc(`${done}<script src="${other}/tag.js"></script><img src="${other}/pixel.gif">
  <iframe src="${other}/ad"></iframe><script>Promise.allSettled([fetch('${other}/down'), fetch('http://nowhere.example/x')]).then(() => done())</script>`), {
  '/tag.js': script('console.error("tag failed"); throw new Error("tag exploded");'),
  '/ad': html('<p>Save NaN%</p><img src="/lost.png" alt="ad">'),
  '/down': json({}, 500),
}));
kase('rule-faults-mocked-by-the-test', only({}), async fixtures => {
  await fixtures.page.route('**/api/a', route => route.fulfill({ status: 500 }));
  await fixtures.page.route(/api\/b|photo/, route => route.abort());
  await visit('/cart', doc(`${done}<img src="/photo.png" alt="Tea"><script>Promise.allSettled([fetch('/api/a'), fetch('/api/b')]).then(() => done())</script>`))(fixtures);
});
kase('rule-requests-cut-off-by-navigation', only({}), async ({ page, routes }) => {
  Object.assign(routes, { '/slow': never, '/home': html(doc('<img src="/slow?1" alt="Tea"><a href="/cart">Cart</a><script>fetch("/slow?2").catch(() => {})</script>')) });
  await page.goto(url + '/home', { waitUntil: 'domcontentloaded' });
  await page.getByRole('link').click();
  await expect(page.locator('#total')).toBeVisible();
});
kase('rule-own-subdomain-fails', only({ no_server_errors: 'fired', no_failed_requests: 'fired' }), visit('/cart', doc(`${done}<script>Promise.allSettled([
  fetch('http://api.shop.test:${PORT}/stock', { mode: 'no-cors' }), fetch('http://gone.shop.test:${PORT}/x')]).then(() => done())</script>`), { '/stock': html('', 500, { 'content-type': 'image/png' }) }));
kase('rule-rejected-promise', only({ no_uncaught_exceptions: 'fired' }, 'no stock'),
  visit('/cart', doc(`${done}<script>Promise.reject(new Error('no stock')); setTimeout(() => done(), 100)</script>`)));
kase('rule-slow-request', only({ no_slow_requests: 'fired' }, 'GET /api/stock took'),
  visit('/cart', doc(`${done}<script>fetch('/api/stock').then(r => r.json()).then(() => done())</script>`), { '/api/stock': after(2500, json({})) }));

kase('rule-images-that-only-seem-broken', only({}), visit('/cart', doc(`<img src="/gone.png" hidden><img src="/moved.png" alt="Tea">
  <img src="/lost.png" alt="Pot" onerror="this.src='/tea.svg'"><div style="height: 20000px"></div><img src="/far.png" loading="lazy" alt="Cup">`),
{ '/tea.svg': picture, '/moved.png': html('', 302, { location: '/tea.svg?moved' }) }));
kase('rule-image-answered-with-a-page', only({ no_broken_images: 'fired' }, 'is not a picture'),
  visit('/cart', doc('<img src="/tea.png" alt="Tea">'), { '/tea.png': html(doc('')) }));
kase('rule-product-photo-broken-on-a-cdn', only({ no_broken_images: 'fired' }), visit('/cart', doc(`<img src="http://photos.test:${PORT}/tea.png" alt="Tea">`)));

kase('rule-text-that-only-seems-unfilled', only({}), async fixtures => {
  await visit('/help', doc(`<pre>{{ name }}</pre><p>Write <code>\${total}</code>. The behaviour is undefined below zero. Join NaNoWriMo!</p>
    <p hidden>undefined</p><template>{{ row }}</template><textarea>[object Object]</textarea><input value="NaN" oninput="echo.textContent = this.value"><p id="echo"></p>`))(fixtures);
  await fixtures.page.locator('input').fill('undefined');
});
kase('rule-unfilled-template', only({ no_placeholder_text: 'fired' }, '{{ user.name }}'), visit('/cart', doc('<p>Hello, {{ user.name }}!</p>')));
kase('rule-object-in-a-sentence', only({ no_placeholder_text: 'fired' }), visit('/cart', doc('<p>Ships to <b>[object Object]</b></p>')));

const shell = body => `<!doctype html><html lang="en"><title>Shop</title><link rel="icon" href="data:,"><body>${body}`;
kase('rule-blank-page', { rules: { no_blank_page: 'fired' } }, visit('/app', shell('<noscript>Enable scripts</noscript><div id="root"></div><p hidden>Loading</p>')));
kase('rule-page-of-one-canvas', only({}), visit('/app', shell('<canvas></canvas>')));
kase('rule-page-in-a-closed-shadow-root', { rules: { no_blank_page: 'not_checked' } }, visit('/app', shell(`<shop-app></shop-app><script>
  customElements.define('shop-app', class extends HTMLElement { connectedCallback() { this.attachShadow({ mode: 'closed' }).innerHTML = 'Shop'; } })</script>`)));
kase('rule-page-drawn-late', only({}), async ({ page, routes }) => {
  routes['/app'] = html(shell('<script>setTimeout(() => { document.body.innerHTML = "<button>Buy</button>"; }, 1500)</script>'));
  await page.goto(url + '/app');
  await page.getByRole('button').click();
});

const image = (result, mentions) => ({ rules: { no_broken_images: result }, mentions });
const photo = '<img src="/tea.png" alt="Tea">';
kase('rule-image-answered-with-json', image('fired', 'is not a picture'), visit('/cart', doc(photo), { '/tea.png': json({ error: 'expired' }) }));
kase('rule-image-with-no-content', image('fired', 'is empty'), visit('/cart', doc(photo), { '/tea.png': html('', 204) }));
kase('rule-image-that-cannot-be-decoded', image('not_checked'), visit('/cart', doc(photo), { '/tea.png': html('no picture', 200, { 'content-type': 'image/png' }) }));
kase('rule-image-refused-by-policy', image('fired', '/tea.png'), visit('/cart', doc(photo, '<meta http-equiv="content-security-policy" content="img-src data:">')));
kase('rule-image-with-a-bad-data-address', image('fired'), visit('/cart', doc('<img src="data:image/png;base64,undefined" alt="Tea">')));

kase('rule-sandboxed-frame', { rules: { no_console_errors: 'clean' } }, visit('/cart', doc('<iframe sandbox src="/products"></iframe>')));
const polls = `${done}<script>let polls = 0; setInterval(() => fetch('/api/news').then(() => ++polls > 2 && done()), 50)</script>`;
kase('rule-bug-beside-a-poll', only({ sort_order_ascending: 'fired' }), visit(sorted, doc(list(['$9.00', '$5.00']) + polls), { '/api/news': after(80, json([])) }));
kase('rule-bug-beside-a-request-that-hangs', only({ sort_order_ascending: 'fired' }), async ({ page, routes }) => {
  routes['/api/updates'] = never;
  routes['/products'] = html(doc(`<button>Sort</button><div id="list"></div><script>fetch('/api/updates'); document.querySelector('button').onclick = () => {
    history.pushState(0, '', '?sort=price-asc'); document.getElementById('list').innerHTML = '${list(['$120.00', '$24.00'])}'; };</script>`));
  await page.goto(url + '/products');
  await page.getByRole('button').click();
  await expect(page.locator('.price')).toHaveCount(2);
});
const typesInto = body => async ({ page, routes }) => {
  routes['/app'] = html(doc(body));
  await page.goto(url + '/app');
  await page.locator('input').fill('1');
  await expect(page.locator('#count')).toHaveText('1');
};
kase('rule-template-filled-by-a-timer', only({}), typesInto('<input><p id="count">{{ count }}</p><script>setTimeout(() => { count.textContent = 1; }, 2500)</script>'));
kase('rule-nan-until-the-test-types', only({ no_placeholder_text: 'fired' }), typesInto('<input oninput="count.textContent = this.value"><p id="count">NaN</p>'));
kase('rule-error-logged-through-a-tracker', only({ no_console_errors: 'fired' }, 'no stock'),
  visit('/cart', doc(`<script src="${other}/tracker.js"></script><script>console.error(new Error('no stock'))</script>`),
    { '/tracker.js': script('const log = console.error; console.error = (...what) => log(...what);') }));
kase('rule-socket-while-offline', only({}), async ({ page, context, routes }) => {
  routes['/cart'] = html(doc(`${done}<button onclick="new WebSocket('ws://shop.test:${PORT + 1}/').onerror = done">Chat</button>`));
  await page.goto(url + '/cart');
  await context.setOffline(true);
  await page.getByRole('button').click();
  await expect(page.locator('body')).toHaveClass('done');
});
kase('rule-image-that-is-text-under-a-pictures-type', image('fired', 'is not a picture'),
  visit('/cart', doc(photo), { '/tea.png': html('no picture', 200, { 'content-type': 'image/png', 'content-length': 10 }) }));
