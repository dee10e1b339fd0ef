// Package examples embeds the demo's test suite, so that an installed program can run it.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed suite/package.json suite/playwright.config.js suite/evidence.yaml suite/tests
var files embed.FS

// Suite returns an ordinary Playwright Test suite for the shop, with its evidence.yaml.
// It finds the shop in $SHOP_URL and, if set, the browser in $CHROMIUM.
func Suite() fs.FS {
	suite, err := fs.Sub(files, "suite")
	if err != nil {
		panic(err) // The name is a constant.
	}
	return suite
}
