// Saves each test's trace under its title, and merges its truth into truth.json.
const fs = require('fs');

const file = `${process.env.DEST}/truth.json`;
const truth = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};

module.exports = class {
  onTestEnd(test, result) {
    fs.copyFileSync(result.attachments.find(a => a.name === 'trace').path, `${process.env.DEST}/${test.title}.zip`);
    truth[test.title] = { runner: result.status, ...JSON.parse(test.annotations[0].description) };
    console.log(result.status, test.title);
  }

  onError(error) { console.error(error.message); }

  onEnd() {
    const lines = Object.keys(truth).sort().map(name => `  ${JSON.stringify(name)}: ${JSON.stringify(truth[name])}`);
    fs.writeFileSync(file, `{\n${lines.join(',\n')}\n}\n`);
  }
};
