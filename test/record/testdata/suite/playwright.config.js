// Tracing is off unless TRACE says otherwise, as in most suites.
module.exports = {
  testDir: 'tests',
  outputDir: 'out/results',
  preserveOutput: process.env.PRESERVE_OUTPUT || 'always',
  workers: 1,
  timeout: 120_000,
  reporter: [
    ['line'],
    ['json', { outputFile: 'out/report.json' }],
    ['junit', { outputFile: 'out/junit.xml' }],
    ['blob', { outputDir: 'out/blob' }],
    ['html', { outputFolder: 'out/html', open: 'never' }],
  ],
  use: {
    trace: process.env.TRACE || 'off',
    viewport: { width: 400, height: 240 },
    launchOptions: { executablePath: process.env.CHROMIUM || undefined, args: process.env.CHROMIUM_ARGS?.split(' ') },
  },
  projects: [
    { name: 'Desktop Chrome', testIgnore: '**/api/**' },
    { name: 'api', testDir: 'tests/api' },
    { name: 'api again', testDir: 'tests/api' },
  ],
};
