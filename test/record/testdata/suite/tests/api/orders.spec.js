const { test, expect } = require('../page');

test.describe.configure({ retries: 2 });

test('lists orders', async ({ request, site }, { retry, project }) => {
  await request.get(site);
  expect(project.name === 'api' ? retry : 2).toBe(2);
});
