// Some suites leave the runner's tracing off and call context.tracing themselves. Playwright allows one trace
// of a context at a time, so ours gives way while theirs runs, and what they record becomes part of ours.
const fs = require('node:fs');

/**
 * @typedef {import('@playwright/test').Tracing} Tracing
 * @typedef {object} RunnerTracing the current test's share of the runner's tracing
 * @property {() => string} artifactsDir
 * @property {() => object | undefined} traceOptions
 * @property {() => string} traceTitle
 * @property {() => string} generateNextTraceRecordingName
 * @property {() => string} _generateNextTraceRecordingPath a file that the runner merges into the test's trace
 */

/** The answer to a call of the runner's that is not made. It does not look at it. */
const ignored = /** @type {never} */ (undefined);

/**
 * @param {Tracing} tracing
 * @param {() => {testId: string, runner: RunnerTracing}} current
 */
function share(tracing, current) {
  const start = tracing.start.bind(tracing);
  const stop = tracing.stop.bind(tracing);
  const startChunk = tracing.startChunk.bind(tracing);
  const stopChunk = tracing.stopChunk.bind(tracing);
  /** @type {'nobody' | 'runner' | 'user'} */
  let owner = 'nobody';

  /** @param {{name?: string}} [options] */
  const runnerStarts = options => !!options?.name?.startsWith(current().testId);
  /**
   * @param {typeof stop} end
   * @param {string} [path] where the user wants it, if anywhere
   */
  const keep = async (end, path) => {
    const ours = current().runner._generateNextTraceRecordingPath();
    await end({ path: path ?? ours });
    if (path) fs.copyFileSync(path, ours);
  };

  tracing.start = async options => {
    if (runnerStarts(options)) {
      if (owner === 'user') return ignored;
      owner = 'runner';
    } else {
      if (owner === 'runner') await keep(stop);
      owner = 'user';
    }
    return start(options);
  };
  tracing.startChunk = async options => (owner === 'user' && runnerStarts(options) ? ignored : startChunk(options));
  tracing.stopChunk = async options => {
    if (owner !== 'user') await stopChunk(options);
    else if (!options?.path?.startsWith(current().runner.artifactsDir())) await keep(stopChunk, options?.path);
  };
  tracing.stop = async options => {
    if (owner !== 'user') return stop(options);
    await keep(stop, options?.path);
    const { runner } = current();
    owner = 'runner';
    await start({ ...runner.traceOptions(), title: runner.traceTitle(), name: runner.generateNextTraceRecordingName() });
  };
}

module.exports = { share };
