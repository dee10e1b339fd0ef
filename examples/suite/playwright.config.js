const { defineConfig } = require('@playwright/test');

module.exports = defineConfig({
  testDir: 'tests',
  reporter: 'list',
  timeout: 90_000,
  expect: { timeout: Number(process.env.EXPECT_TIMEOUT ?? 5000) },
  use: {
    baseURL: process.env.SHOP_URL ?? 'http://127.0.0.1:4310',
    launchOptions: {
      executablePath: process.env.CHROMIUM || undefined,
      args: process.env.CHROMIUM_ARGS?.split(' '),
    },
  },
});
