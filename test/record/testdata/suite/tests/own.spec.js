const { test } = require('./page');

test.use({ trace: 'on' });

test('keeps its own trace', async ({ request, site }) => {
  await request.get(site);
});
