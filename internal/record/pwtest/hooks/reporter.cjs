// Loaded into `playwright test` through PW_TEST_REPORTER, beside the user's reporters.
// It turns on the trace and the end screenshot, and tells `evidence exec` of each attempt.
const fs = require('node:fs');
const path = require('node:path');
const spool = require('./spool.cjs');

/**
 * @typedef {import('@playwright/test/reporter').FullConfig} FullConfig
 * @typedef {import('@playwright/test/reporter').Suite} Suite
 * @typedef {import('@playwright/test/reporter').TestCase} TestCase
 * @typedef {import('@playwright/test/reporter').TestResult} TestResult
 * @typedef {import('./spool.cjs').Plan} Plan
 */

const events = path.join(__dirname, 'events.jsonl');
const workerHook = path.join(__dirname, 'worker.cjs');

/**
 * Finds the overrides that the runner sends to each worker. Nothing public turns on the end screenshot.
 * @param {any} config
 * @returns {{use?: Record<string, unknown>} | undefined}
 */
function overridesOf(config) {
  return Object.getOwnPropertySymbols(config).map(symbol => config[symbol]?.configCLIOverrides).find(Boolean);
}

/**
 * @param {FullConfig} config
 * @returns {Plan}
 */
function turnOnCapture(config) {
  const plan = {
    folder: fs.mkdtempSync(path.join(__dirname, 'run-')),
    light: process.env.EVIDENCE_CAPTURE === 'light',
    projects: Object.fromEntries(config.projects.map(({ name, use }) => [name, { trace: use.trace, screenshot: use.screenshot }])),
  };
  const overrides = overridesOf(config);
  if (overrides) {
    const screenshot = config.projects.map(project => project.use.screenshot).find(setting => typeof setting === 'object');
    overrides.use = {
      ...overrides.use,
      trace: { mode: 'on', screenshots: !plan.light, byEvidence: true },
      screenshot: { ...screenshot, mode: 'on' },
    };
  }
  // Workers are forked, so they start with this process's environment and Node options.
  process.env.EVIDENCE_PLAN = JSON.stringify(plan);
  if (!process.execArgv.includes(workerHook)) process.execArgv.push('--require', workerHook);
  return plan;
}

/**
 * @param {FullConfig} config
 * @param {TestCase} test
 * @param {Pick<TestResult, 'retry' | 'startTime'>} result
 */
function describe(config, test, result) {
  const [, project, file, ...titles] = test.titlePath();
  return {
    file, titles, project,
    testDir: path.relative(config.rootDir, test.parent.project()?.testDir ?? config.rootDir),
    line: test.location.line,
    retry: result.retry,
    repeat: test.repeatEachIndex,
    start: result.startTime,
    expected: test.expectedStatus,
    annotations: test.annotations.map(({ type, description }) => ({ type: String(type), description: String(description ?? '') })),
    shard: config.shard,
    version: config.version,
  };
}

/** @param {(string | Buffer)[]} chunks */
function text(chunks) {
  return Buffer.concat(chunks.map(chunk => Buffer.from(chunk))).toString();
}

class EvidenceReporter {
  /** @param {{_mode?: string}} [options] */
  constructor(options) {
    // Listing tests and merging reports run none.
    this.idle = options?._mode === 'list' || options?._mode === 'merge';
    /** @type {{config: FullConfig, suite: Suite, plan: Plan} | undefined} */
    this.run = undefined;
  }

  printsToStdio() {
    return false;
  }

  /**
   * @param {FullConfig} config
   * @param {Suite} suite
   */
  onBegin(config, suite) {
    if (!this.idle) this.run = spool.guarded(() => ({ config, suite, plan: turnOnCapture(config) }));
  }

  /**
   * @param {TestCase} test
   * @param {TestResult} result
   */
  onTestBegin(test, result) {
    this.tell(test, result, () => ({}));
  }

  /**
   * @param {TestCase} test
   * @param {TestResult} result
   */
  onTestEnd(test, result) {
    this.tell(test, result, (folder, plan) => {
      const handed = spool.listed(folder).map(file => file.path);
      const wanted = plan.projects[test.titlePath()[1]];
      for (const attachment of [...result.attachments]) {
        if (attachment.path && handed.includes(attachment.path)) continue;
        const keeps = spool.userKeeps(attachment, wanted, result.status !== test.expectedStatus, result.retry);
        if (spool.hand(folder, attachment, !keeps)) result.attachments.splice(result.attachments.indexOf(attachment), 1);
      }
      return {
        status: result.status,
        duration: result.duration,
        errors: result.errors.map(({ message, value }) => ({ message, value })),
        stdout: text(result.stdout),
        stderr: text(result.stderr),
      };
    });
  }

  /** Tells of the tests that never began, as withNeverBegun does for reports. */
  onEnd() {
    const tests = this.run?.suite.allTests() ?? [];
    const [first] = tests.flatMap(test => test.results.map(result => result.startTime.getTime())).sort((a, b) => a - b);
    for (const test of tests) {
      if (first && test.results.length === 0) this.tell(test, { retry: 0, startTime: new Date(first - 1) }, () => ({ status: 'skipped' }));
    }
  }

  /**
   * Adds an event to the spool. One with a status ends its attempt.
   * @param {TestCase} test
   * @param {Pick<TestResult, 'retry' | 'startTime'>} result
   * @param {(folder: string, plan: Plan) => object} details
   */
  tell(test, result, details) {
    const run = this.run;
    if (!run) return;
    spool.guarded(() => {
      const folder = spool.attemptFolder(run.plan, test.id, result.retry);
      spool.appendLine(events, { folder, runner: process.pid, ...describe(run.config, test, result), ...details(folder, run.plan) });
    });
  }
}

/**
 * PW_TEST_REPORTER names one reporter. Where the user's environment had named another, this runs both.
 * @param {string} file
 */
function alongside(file) {
  const exported = require(path.resolve(file));
  const Displaced = exported.default ?? exported;
  /** @param {object} options */
  return function (options) {
    const both = new Displaced(options);
    const ours = /** @type {any} */ (new EvidenceReporter(options));
    for (const event of ['onBegin', 'onTestBegin', 'onTestEnd', 'onEnd']) {
      const theirs = both[event]?.bind(both);
      both[event] = (/** @type {unknown[]} */ ...args) => {
        ours[event](...args);
        return theirs?.(...args);
      };
    }
    return both;
  };
}

const displaced = process.env.EVIDENCE_DISPLACED_REPORTER;
module.exports = (displaced && spool.guarded(() => alongside(displaced))) || EvidenceReporter;
