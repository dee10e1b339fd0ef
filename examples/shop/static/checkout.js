// Places the order and says how it went.

const order = /** @type {HTMLFormElement} */ (document.getElementById('order'));
const outcome = /** @type {HTMLElement} */ (document.getElementById('status'));

order.addEventListener('submit', async (event) => {
  event.preventDefault();
  try {
    const response = await fetch('/api/checkout', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(Object.fromEntries(new FormData(order))),
    });
    const { error } = await response.json();
    if (!response.ok) throw new Error(`${response.status}, ${error}`);
    outcome.className = 'good';
    outcome.textContent = 'Thank you. Your order is on its way.';
  } catch (error) {
    console.error(`checkout failed: ${error instanceof Error ? error.message : error}`);
    outcome.className = 'bad';
    outcome.textContent = 'Something went wrong. You have not been charged.';
  }
});
