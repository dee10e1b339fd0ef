package maestro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"evidence/internal/attempt"
	"evidence/internal/device"
	"evidence/internal/record"
	"evidence/internal/terminal"
)

// What a run's folder holds beside Maestro's own output and deviceLogName.
const (
	// OutputName is what Maestro printed.
	OutputName     = "output.txt"
	screenshotName = "screenshot.jpg"
)

// Run is one `maestro test`.
type Run struct {
	Program string
	Call    Call
	Environ []string
	// Stdout and Stderr get what Maestro prints, as it prints it.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Folder gets the whole output. It must be new, and it is renamed to end in -failed if the run fails.
	Folder string
	// Home is the user's home folder.
	Home string
	// Device is nil when Maestro is left to choose one.
	Device *Attached

	Recorder           *record.Recorder
	RunID, Build, Lane string
}

// Attached is a lane's device.
type Attached struct {
	device.Device
	Info device.Info
	// LogDir is where its log is being collected.
	LogDir string
}

// Result is what a run left. Its files hold none of the flows' variables.
type Result struct {
	Folder string
	// Output is the folder inside Folder that Maestro itself would have called the run's.
	Output   string
	ExitCode int
	Window   device.Window
	Attempts []*attempt.Manifest
	// Redact removes the run's secrets from more text.
	Redact func(string) string
}

// Do runs Maestro and records its flows. Cancelling ctx interrupts Maestro, and what it did so far is still kept.
// Once Maestro has run there is a result, even beside an error.
func (r *Run) Do(ctx context.Context) (*Result, error) {
	started := time.Now()
	inside := filepath.Join(".maestro", "tests", started.Format(runStamp))
	own := filepath.Join(r.Folder, inside)
	if err := os.MkdirAll(own, 0o700); err != nil {
		return nil, err
	}
	code, err := r.execute(ctx, r.Call.withOutput(r.Program, r.Folder, own))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.Folder))
	}
	a := &aftermath{Run: r, code: code, interrupted: code != 0 && ctx.Err() != nil, window: device.Window{From: started, To: time.Now()}}
	ctx = context.WithoutCancel(ctx)
	if err := gather(r.Call, r.Home, own, started); err != nil {
		a.gaps = append(a.gaps, "some of Maestro's output could not be copied: "+err.Error())
	}
	result := &Result{Folder: r.Folder, ExitCode: code, Window: a.window}
	var recordErr, scrubErr, renameErr error
	result.Attempts, recordErr = a.record(ctx)
	result.Redact, scrubErr = a.scrub()
	if code != 0 {
		if renameErr = os.Rename(r.Folder, r.Folder+"-failed"); renameErr == nil {
			result.Folder += "-failed"
		}
	}
	result.Output = filepath.Join(result.Folder, inside)
	return result, errors.Join(recordErr, scrubErr, renameErr)
}

func (r *Run) execute(ctx context.Context, args []string) (int, error) {
	output, err := os.OpenFile(filepath.Join(r.Folder, OutputName), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer output.Close()
	return Execute(ctx, r.Program, args, r.Environ, r.Stdin, io.MultiWriter(output, r.Stdout), io.MultiWriter(output, r.Stderr))
}

// Execute runs Maestro and returns its exit code, as a shell would give it. Cancelling ctx interrupts it.
func Execute(ctx context.Context, program string, args, environ []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environ, stdin, stdout, stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, fmt.Errorf("start Maestro: %w", err)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// lastWords is the end of what Maestro printed, where it says why it gave up.
func (r *Run) lastWords(code int) string {
	printed, _ := readText(filepath.Join(r.Folder, OutputName)) // Without it there is still the exit code.
	lines := strings.Split(strings.TrimSpace(terminal.Clean(string(printed))), "\n")
	if words := strings.Join(lines[max(0, len(lines)-12):], "\n"); words != "" {
		return words
	}
	return fmt.Sprintf("maestro exited with code %d and said nothing", code)
}

// Locate finds the real Maestro: by setting, on PATH but for the folders that hold a shim, or where its installer puts it.
// It returns "" if there is none.
func Locate(getenv func(string) string, isShim func(dir string) bool) string {
	for _, setting := range []string{"EVIDENCE_MAESTRO", "AGENTLANE_MAESTRO"} {
		if path := getenv(setting); path != "" {
			return path
		}
	}
	var dirs []string
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if !isShim(dir) {
			dirs = append(dirs, dir)
		}
	}
	return device.LookIn(append(dirs, filepath.Join(getenv("HOME"), ".maestro", "bin")), "maestro")
}
