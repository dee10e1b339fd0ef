// The product list's infinite scroll.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const list = byId('products');
const category = new URLSearchParams(location.search).get('category');
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
let cameBack = navigation.type === 'back_forward';
let loading = false;

/**
 * The query for the next products. With the stale-scroll bug, a category remembers the order that it was
 * last scrolled in, and carries on in that order after Back, whatever the page shows by then.
 */
function nextQuery() {
  let search = location.search;
  if (category && 'resume' in list.dataset) {
    if (cameBack && !search.includes('sort=')) search = sessionStorage.getItem(category) ?? search;
    sessionStorage.setItem(category, search);
  }
  const query = new URLSearchParams(search);
  query.set('offset', String(list.children.length));
  return query;
}

/** @param {{id: string, name: string, price: string}} product */
function append(product) {
  const item = /** @type {HTMLElement} */ (list.children[0].cloneNode(true));
  const part = (/** @type {string} */ selector) => /** @type {Element} */ (item.querySelector(selector));
  item.dataset.id = product.id;
  part('a').setAttribute('href', `/products/${product.id}`);
  part('img').setAttribute('src', `/pictures/${product.id}`);
  part('.name').textContent = product.name;
  part('.price').textContent = product.price;
  list.append(item);
}

async function showMore() {
  if (loading || byId('more').hidden) return;
  loading = true;
  try {
    const { products, total } = await (await fetch(`/api/products?${nextQuery()}`)).json();
    products.forEach(append);
    byId('shown').textContent = String(list.children.length);
    byId('more').hidden = list.children.length >= total;
  } catch {
    // The visitor left, or the shop is down. The next scroll tries again.
  } finally {
    loading = false;
  }
}

/** @param {number} ahead How far the page is about to move. */
function showMoreNearTheEnd(ahead) {
  if (scrollY + ahead > 0 && list.getBoundingClientRect().bottom - ahead < innerHeight + 500) showMore();
}

history.scrollRestoration = 'manual';
addEventListener('pageshow', (event) => { cameBack ||= event.persisted; });
addEventListener('scroll', () => showMoreNearTheEnd(0));
addEventListener('wheel', (event) => showMoreNearTheEnd(event.deltaY), { passive: false });
byId('more').addEventListener('click', showMore);
