#!/bin/sh
# Records the cases in a scratch folder, so that no trace names this checkout, and copies them next to truth.json.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
shared=$here/../../samples/cases/generator
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$shared/shop.js" "$shared/package.json" "$here"/*.js "$work"
cd "$work"
npm install --ignore-scripts --no-audit --no-fund --silent
# Most cases fail by design.
DEST=$here/.. npx playwright test "$@" || true
