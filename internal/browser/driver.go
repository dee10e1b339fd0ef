// Package browser starts real Playwright and the Chromium that it drives.
package browser

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mxschmitt/playwright-go"

	"evidence/internal/npm"
	"evidence/internal/problem"
)

// DriverPackage is the one version that playwright-go accepts.
const DriverPackage = "playwright-core@1.64.1"

// QuietArgs keep Chromium from calling its maker's services.
var QuietArgs = []string{"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"}

// StartDriver starts Playwright, installing it on first need and saying so on notes. Stop it when done.
func StartDriver(ctx context.Context, notes io.Writer) (*playwright.Playwright, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, problem.New(problem.CannotTell, "node is not on PATH, and Playwright needs it").WithHint("install Node.js 20 or newer")
	}
	modules, err := npm.Install(ctx, notes, DriverPackage)
	if err != nil {
		return nil, err
	}
	// playwright-go takes an external driver from these variables only.
	if err := os.Setenv("PLAYWRIGHT_NODEJS_PATH", node); err != nil {
		return nil, err
	}
	if err := os.Setenv("PLAYWRIGHT_CLI_PATH", filepath.Join(modules, "playwright-core", "cli.js")); err != nil {
		return nil, err
	}
	driver, err := playwright.Run(&playwright.RunOptions{Stdout: notes, Stderr: notes})
	if err != nil {
		return nil, fmt.Errorf("start Playwright: %w", err)
	}
	return driver, nil
}

// FindChromium returns $EVIDENCE_CHROMIUM, else the configured path, else a Chromium on PATH.
// It returns "" to mean Playwright's own.
func FindChromium(configured string) string {
	if path := os.Getenv("EVIDENCE_CHROMIUM"); path != "" {
		return path
	}
	if configured != "" {
		return configured
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Launch starts a headless Chromium, found as by FindChromium.
func Launch(driver *playwright.Playwright, configured string) (playwright.Browser, error) {
	options := playwright.BrowserTypeLaunchOptions{Args: QuietArgs}
	if path := FindChromium(configured); path != "" {
		options.ExecutablePath = &path
	}
	chromium, err := driver.Chromium.Launch(options)
	if err != nil {
		return nil, problem.New(problem.CannotTell, "start Chromium: %w", err).WithHint("`evidence doctor` says how to get one")
	}
	return chromium, nil
}
