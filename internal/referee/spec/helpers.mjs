// The helpers of written tests. A test gets a copy of those that it uses, so that it needs nothing but Playwright.
import { expect } from '@playwright/test';

/** @param {string} name */
export function secret(name) {
  const value = process.env[name];
  if (!value) throw new Error(`set ${name}`);
  return value;
}

/**
 * Returns a function that waits for a page's requests to end and for what they bring to be drawn.
 * @param {import('@playwright/test').BrowserContext} context
 */
export function settler(context) {
  const open = new Set();
  let lastStir = 0;
  const stir = () => { lastStir = Date.now(); };
  context.on('request', (request) => { if (['document', 'script', 'fetch', 'xhr', 'image'].includes(request.resourceType())) open.add(request); stir(); });
  context.on('response', (response) => { open.delete(response.request()); stir(); });
  context.on('requestfailed', (request) => { open.delete(request); stir(); });
  return async (/** @type {import('@playwright/test').Page} */ page) => {
    const deadline = Date.now() + 10_000;
    await page.waitForLoadState();
    await page.screenshot({ timeout: 5000 }).catch(() => {}); // forces a frame, and with it any scroll event
    for (stir(); (open.size > 0 || Date.now() - lastStir < 500) && Date.now() < deadline;) await new Promise((resolve) => setTimeout(resolve, 50));
    open.clear();
  };
}

/** @param {string} pattern An address in which * stands for anything. */
export function wildcards(pattern) {
  return new RegExp(`^${pattern.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replaceAll('*', '.*')}$`);
}

/**
 * Answers requests with the matching mocks in order. The last one repeats.
 * @param {import('@playwright/test').BrowserContext} context
 * @param {string | undefined} baseURL
 * @param {any[]} mocks
 */
export async function serve(context, baseURL, mocks) {
  const matching = (/** @type {string} */ address) => mocks.filter(({ url }) => {
    const pattern = wildcards(url.startsWith('/') ? new URL(baseURL ?? '').origin + url : url);
    return pattern.test(address) || (!url.includes('?') && pattern.test(address.split('?')[0]));
  });
  await context.route((url) => matching(url.href).length > 0, async (route) => {
    const all = matching(route.request().url()).filter(({ method }) => method === route.request().method());
    const sameBody = all.filter(({ sent }) => sent && wildcards(sent).test(route.request().postData() ?? ''));
    const candidates = sameBody.length > 0 ? sameBody : all;
    const mock = candidates.find(({ used }) => !used) ?? candidates.at(-1) ?? { pass: true };
    mock.used = true;
    await new Promise((resolve) => setTimeout(resolve, mock.delay ?? 0));
    if (mock.pass) return route.continue();
    if (mock.abort) return route.abort(mock.abort);
    return route.fulfill({ status: mock.status, headers: mock.headers, body: mock.base64 ? Buffer.from(mock.base64, 'base64') : mock.body });
  });
}

/**
 * Waits for a page, numbered from 1 in order of opening.
 * @param {import('@playwright/test').Page[]} pages
 * @param {number} n
 */
export async function numbered(pages, n) {
  await expect.poll(() => pages.length, `page ${n} opens`).toBeGreaterThanOrEqual(n);
  return pages[n - 1];
}

/**
 * Reads the visible matches of each selector, in all frames, with the matches inside each.
 * @param {import('@playwright/test').Page} page
 * @param {string[]} selectors The first, if it is not empty, gives the items.
 */
export async function look(page, selectors) {
  const read = (/** @type {Element[]} */ found, /** @type {string[]} */ inner) => {
    /** @type {(elements: Element[], depth: number) => any[]} */
    const items = (elements, depth) => elements.filter((e) => e.checkVisibility({ visibilityProperty: true }) || e.matches('option')).map((/** @type {any} */ e) => ({
      tag: e.localName, text: (e.innerText ?? e.textContent).replace(/\s+/g, ' ').trim(), value: String(e.value ?? ''), checked: Boolean(e.checked),
      lang: e.closest('[lang]')?.lang, attrs: Object.fromEntries([...e.attributes].map(({ name, value }) => [name, value])),
      matches: Object.fromEntries(inner.map((css) => [css, depth > 0 && css ? items([...e.querySelectorAll(css)], depth - 1) : []])),
    }));
    return items(found, 2);
  };
  /** @type {Record<string, any[]>} */
  const matches = { '': [] };
  for (const css of selectors.filter(Boolean)) {
    matches[css] = (await Promise.all(page.frames().map((frame) => frame.locator(`css=${css}`).evaluateAll(read, selectors)))).flat();
  }
  const whole = await page.evaluate(() => ({ title: document.title, lang: document.documentElement.lang, text: document.body.innerText.replace(/\s+/g, ' ') }));
  return { ...whole, url: page.url(), items: matches[selectors[0]], matches };
}

/**
 * Returns a list that fills with the context's requests as they are answered.
 * @param {import('@playwright/test').BrowserContext} context
 */
export function logRequests(context) {
  /** @type {any[]} */
  const log = [];
  const parse = (/** @type {string | null} */ text) => { try { return JSON.parse(text ?? ''); } catch { return undefined; } };
  const note = (/** @type {import('@playwright/test').Request} */ request, status = 0) => {
    const entry = {
      method: request.method(), url: request.url(), path: new URL(request.url()).pathname, status, json: undefined,
      failure: request.failure()?.errorText ?? '', duration: Date.now() - request.timing().startTime, sent: parse(request.postData()),
    };
    log.push(entry);
    return entry;
  };
  context.on('requestfailed', note);
  context.on('response', async (response) => {
    const entry = note(response.request(), response.status());
    entry.json = parse(await response.text().catch(() => null));
  });
  return log;
}

/** @param {any} value */
export function label(value) {
  return value?.tag ? value.text || value.value : value;
}

/**
 * Reads a price or a count. Only a lone mark before three digits depends on the language.
 * @param {any} value
 * @param {string} lang
 */
export function readNumber(value, lang) {
  if (typeof value === 'number') return value;
  const text = label(value).replace(/\s+/g, ' ').replaceAll('−', '-').replaceAll('’', "'");
  const written = text.match(/\d+(?:[.,']\d+| \d{3}\b)*/)?.[0];
  if (!written) throw new Error(`no number in "${text}"`);
  const [, head, mark, tail] = written.match(/^(.*)([.,])(\d+)$/) ?? [];
  const ambiguous = /^[1-9]\d{0,2}[.,]\d{3}$/.test(written);
  const decimal = mark && !head.includes(mark) && (!ambiguous || (1.5).toLocaleString(lang || 'en').includes(mark));
  const amount = Number(decimal ? `${head.replace(/\D/g, '')}.${tail}` : written.replace(/\D/g, ''));
  return /(^|\s|\p{Sc})-\p{Sc}?\d/u.test(text) ? -amount : amount;
}

/**
 * Reports whether a list is in order. Text may have "Item 10" either before or after "Item 2".
 * @param {any[]} list
 * @param {1 | -1} direction
 * @param {string} lang
 */
export function ordered(list, direction, lang) {
  return [true, false].some((numeric) => list.slice(1).every((value, i) =>
    direction * (typeof value === 'string' ? value.localeCompare(list[i], lang || 'en', { numeric, sensitivity: 'accent' }) : value - list[i]) >= 0));
}

/** @param {any[]} list */
export function distinct(list) {
  return list.filter((value, i) => list.findIndex((other) => same(value, other)) === i);
}

/** @param {any[]} list */
export function unique(list) {
  return distinct(list).length === list.length;
}

/** @param {number[]} list */
export function sum(list) {
  return list.reduce((total, n) => total + n, 0);
}

/**
 * Compares values as a bill would: 0.1 + 0.2 is 0.3, and two items that read alike are one.
 * @param {any} a
 * @param {any} b
 */
export function same(a, b) {
  const plain = (/** @type {any} */ value) => JSON.stringify(value, (_, part) => (typeof part === 'number' ? Number(part.toFixed(8)) : label(part)));
  return plain(a) === plain(b);
}

/** @param {any} value */
export function size(value) {
  return typeof value === 'string' ? [...value].length : Object.keys(value).length;
}

/**
 * @param {any} value
 * @param {any} collection A list, or an object whose keys count.
 */
export function among(value, collection) {
  return Array.isArray(collection) ? collection.some((other) => same(value, other)) : value in collection;
}

/**
 * @param {any} a
 * @param {any} b
 */
export function plus(a, b) {
  return Array.isArray(a) ? a.concat(b) : a + b;
}

/**
 * @param {string} url
 * @param {string} name
 */
export function param(url, name) {
  return new URLSearchParams(url.split('?')[1]?.split('#')[0]).get(name) ?? '';
}
