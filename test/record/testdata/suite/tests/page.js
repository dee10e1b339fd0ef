const http = require('node:http');
const base = require('@playwright/test');

const html = `<!doctype html><title>Sign in</title><link rel="icon" href="data:,"><h1>Welcome back</h1>
<input id="password" type="password"><button onclick="console.error('no such account')">Sign in</button>`;

// `site` is the address of a one-page site that lasts as long as the worker.
exports.test = base.test.extend({
  site: [async ({}, use) => {
    const server = http.createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
    await new Promise(listening => server.listen(0, '127.0.0.1', listening));
    await use(`http://127.0.0.1:${server.address().port}/`);
    server.closeAllConnections();
    server.close();
  }, { scope: 'worker' }],
});
exports.expect = base.expect;
