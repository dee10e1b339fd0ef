// Preloaded into each of the runner's workers. It takes the trace and the screenshot that only evidence asked for
// before they are attached, so that no reporter of the user's ever sees them.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const ownTracing = require('./own-tracing.cjs');
const spool = require('./spool.cjs');

/**
 * @typedef {import('./spool.cjs').Plan} Plan
 * @typedef {import('./spool.cjs').Setting} Setting
 * @typedef {import('./spool.cjs').Wanted} Wanted
 * @typedef {{startIfNeeded?: (setting: Setting) => Promise<void>, artifactsDir?: () => string}} Tracing
 * @typedef {import('@playwright/test').TestInfo & {_tracing?: Tracing}} TestInfo
 */

/** @param {string} name one of the runner's own packages */
const load = name => createRequire(process.argv[1])(name);

/**
 * The test that began last. The fixtures of a worker are torn down after it has ended.
 * @type {TestInfo}
 */
let latest;

/**
 * Traces with the user's own options, and also where test.use() overrides the configuration.
 * @param {Tracing} tracing
 * @param {Wanted} wanted
 * @param {boolean} light
 */
function forceTracing(tracing, wanted, light) {
  const start = tracing.startIfNeeded?.bind(tracing);
  if (!start) return;
  tracing.startIfNeeded = setting => {
    if (!('byEvidence' in spool.optionsOf(setting))) wanted.trace = setting;
    const options = spool.optionsOf(wanted.trace);
    const { snapshots } = /** @type {{snapshots?: boolean | object}} */ (options);
    return start({
      ...options,
      mode: 'on',
      snapshots: typeof snapshots === 'object' ? { ...snapshots, dom: true } : true,
      ...(light && { screenshots: false }),
    });
  };
}

const contextWatcher = {
  /** @param {import('@playwright/test').BrowserContext} context */
  runAfterCreateBrowserContext(context) {
    ownTracing.share(context.tracing, () => ({ testId: latest.testId, runner: /** @type {any} */ (latest._tracing) }));
  },
};

/**
 * @param {TestInfo} testInfo
 * @param {Plan} plan
 */
function capture(testInfo, plan) {
  if (!latest) load('playwright-core')._instrumentation?.addListener(contextWatcher);
  latest = testInfo;
  const folder = spool.attemptFolder(plan, testInfo.testId, testInfo.retry);
  const wanted = { ...plan.projects[testInfo.project.name] };
  forceTracing(testInfo._tracing ?? {}, wanted, plan.light);
  const chromium = testInfo.project.use.launchOptions?.executablePath ?? load('playwright-core').chromium.executablePath();
  fs.writeFileSync(path.join(folder, 'worker.json'), JSON.stringify({
    pid: process.pid,
    artifacts: testInfo._tracing?.artifactsDir?.(),
    chromium: fs.existsSync(chromium) && /chrom/i.test(chromium) ? chromium : undefined,
  }));

  const attach = testInfo.attachments.push.bind(testInfo.attachments);
  /** @param {TestInfo['attachments'][number]} attachment */
  const taken = attachment => {
    // A test may write its own files after attaching them, so the reporter hands those over, at the end.
    if (!attachment.path || spool.userKeeps(attachment, { trace: 'off', screenshot: 'off' }, false, 0)) return false;
    const keeps = spool.userKeeps(attachment, wanted, testInfo.status !== testInfo.expectedStatus, testInfo.retry);
    const removed = spool.hand(folder, attachment, !keeps);
    if (removed && attachment.name === 'trace' && fs.readdirSync(testInfo.outputDir).length === 0) fs.rmdirSync(testInfo.outputDir);
    return removed;
  };
  testInfo.attachments.push = (...attachments) => attach(...attachments.filter(attachment => !spool.guarded(() => taken(attachment))));
}

// A worker tells the runner that a test begins before it runs anything of that test's.
const send = process.send?.bind(process);
const planned = process.env.EVIDENCE_PLAN;
if (send && planned) {
  // Processes that a test forks are not workers.
  delete process.env.EVIDENCE_PLAN;
  process.execArgv.splice(process.execArgv.lastIndexOf('--require'), 2);
  /** @type {(message: any, ...rest: any[]) => boolean} */
  const watched = (message, ...rest) => {
    if (message?.params?.method === 'testBegin') {
      spool.guarded(() => capture(load('playwright/test').test.info(), JSON.parse(planned)));
    }
    return send(message, ...rest);
  };
  process.send = watched;
}
