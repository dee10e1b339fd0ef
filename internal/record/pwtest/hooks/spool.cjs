// The spool is the private folder through which the reporter and the workers hand attempts to `evidence exec`.
// Each attempt has a folder there, with its files and a list of them.
const fs = require('node:fs');
const path = require('node:path');

/**
 * @typedef {import('@playwright/test').TestInfo['attachments'][number]} Attachment
 * @typedef {string | {mode?: string, [option: string]: unknown} | undefined} Setting `trace` or `screenshot`, as users write it
 * @typedef {{trace: Setting, screenshot: Setting}} Wanted what the user's own configuration asks for
 * @typedef {{folder: string, light: boolean, projects: Record<string, Wanted>}} Plan what the reporter tells the workers
 */

/** @param {Setting} setting */
function optionsOf(setting) {
  return typeof setting === 'object' && setting ? setting : { mode: setting ?? 'off' };
}

/**
 * Whether the user's own configuration would have left this attachment.
 * @param {Attachment} attachment
 * @param {Wanted} wanted
 * @param {boolean} failed
 * @param {number} retry
 */
function userKeeps(attachment, wanted, failed, retry) {
  const file = path.basename(attachment.path ?? '');
  let setting;
  if (attachment.name === 'trace' && file === 'trace.zip') setting = wanted.trace;
  else if (attachment.name === 'screenshot' && /^test-(failed|finished)-\d+\.png$/.test(file)) setting = wanted.screenshot;
  else return true;
  switch (optionsOf(setting).mode ?? 'off') {
    case 'off':
      return false;
    case 'retain-on-failure':
    case 'only-on-failure':
      return failed;
    case 'retain-on-first-failure':
    case 'on-first-failure':
      return failed && retry === 0;
    case 'retain-on-failure-and-retries':
      return failed || retry > 0;
    case 'on-first-retry':
    case 'retry-with-trace':
      return retry === 1;
    case 'on-all-retries':
      return retry > 0;
    default:
      return true;
  }
}

/**
 * @param {Plan} plan
 * @param {string} testId
 * @param {number} retry
 */
function attemptFolder(plan, testId, retry) {
  const folder = path.join(plan.folder, `${testId}-${retry}`);
  fs.mkdirSync(folder, { recursive: true });
  return folder;
}

/**
 * @param {string} file
 * @param {object} value
 */
function appendLine(file, value) {
  fs.appendFileSync(file, JSON.stringify(value) + '\n');
}

/**
 * Lists the files that an attempt's folder already has.
 * @param {string} folder
 * @returns {{path?: string}[]}
 */
function listed(folder) {
  const list = path.join(folder, 'files.jsonl');
  return fs.existsSync(list) ? fs.readFileSync(list, 'utf8').split('\n').filter(Boolean).map(line => JSON.parse(line)) : [];
}

let copies = 0;

/**
 * Gives the spool its own copy of an attachment, which outlives any cleaning of the output folder.
 * With `remove` it is the only copy. Returns whether the original is gone.
 * @param {string} folder
 * @param {Attachment} attachment
 * @param {boolean} remove
 */
function hand(folder, attachment, remove) {
  const { name, contentType, path: original, body } = attachment;
  let copy = path.join(folder, `${process.pid}-${copies++}`);
  try {
    if (original) linkOrCopy(original, copy);
    else fs.writeFileSync(copy, body ?? '');
  } catch {
    // The spool is full, or the file is gone: evidence reads the original, or names the gap.
    copy = original ?? copy;
  }
  const removed = remove && copy !== original;
  appendLine(path.join(folder, 'files.jsonl'), { name, contentType, path: original, copy, removed });
  if (removed && original) fs.rmSync(original);
  return removed;
}

/**
 * @param {string} from
 * @param {string} to
 */
function linkOrCopy(from, to) {
  try {
    fs.linkSync(fs.realpathSync(from), to);
  } catch {
    fs.copyFileSync(from, to);
  }
}

/**
 * Runs something of ours so that its failure cannot change the result of the user's tests.
 * @template T
 * @param {() => T} action
 */
function guarded(action) {
  try {
    return action();
  } catch (error) {
    fs.writeSync(2, `evidence: while capturing: ${error}\n`);
    return undefined;
  }
}

module.exports = { optionsOf, userKeeps, attemptFolder, appendLine, listed, hand, guarded };
