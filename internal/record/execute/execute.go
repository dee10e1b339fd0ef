// Package execute runs a command and records the attempts of every Playwright Test run under it.
package execute

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"evidence/internal/attempt"
	"evidence/internal/record"
	"evidence/internal/record/pwtest"
)

// Options describe the command and what to record of it.
type Options struct {
	Argv, Env      []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Copy, if set, also gets the output, from two goroutines.
	Copy       io.Writer
	Build, Run string
	// Light leaves out the screencast.
	Light bool
	// Recorder is nil when the store cannot be opened, and then Unavailable says why.
	// The command runs all the same, and its traces are left for a later import.
	Recorder    *record.Recorder
	Unavailable error
}

// Result is what came of a command.
type Result struct {
	Started  time.Time
	ExitCode int
	// Attempts are those that were stored, in the order that they ended.
	Attempts  []*attempt.Manifest
	NotStored []NotStored
}

// NotStored is evidence that is not in the store.
type NotStored struct {
	Test  string `json:"test,omitempty"`
	Error string `json:"error"`
	// Folder is where its files were left, if it had any.
	Folder string `json:"folder,omitempty"`
}

// Run returns an error only if the command could not be started.
func Run(ctx context.Context, options Options) (*Result, error) {
	spool, err := pwtest.NewSpool()
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder for the traces: %w", err)
	}
	defer spool.Close()
	options.Env = spool.Env(options.Env, options.Light)

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, relayedSignals...)
	defer signal.Stop(signals)
	started := time.Now().Truncate(time.Millisecond)
	child, err := start(options)
	if err != nil {
		return nil, err
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	go child.relay(ctx, signals, func() { abandon(errors.New("evidence was interrupted")) })

	var jobs []*job
	queue := record.NewQueue()
	followErr := spool.Follow(child.exited, ctx.Done(), func(captured *pwtest.Captured) {
		j := &job{captured: captured}
		jobs = append(jobs, j)
		queue.Go(captured.Test().ID, func() { j.store(ctx, options) })
	})
	for _, t := range child.tees {
		t.drain()
	}
	queue.Wait()

	result := &Result{Started: started, ExitCode: child.exitCode}
	if followErr != nil {
		result.NotStored = append(result.NotStored, NotStored{Error: followErr.Error()})
	}
	for _, j := range jobs {
		if j.manifest != nil {
			result.Attempts = append(result.Attempts, j.manifest)
		}
		if j.err != nil {
			result.NotStored = append(result.NotStored, j.restore())
		}
	}
	return result, nil
}

// job stores one attempt.
type job struct {
	captured *pwtest.Captured
	manifest *attempt.Manifest
	err      error
}

func (j *job) store(ctx context.Context, options Options) {
	if j.err = errors.Join(options.Unavailable, context.Cause(ctx)); j.err != nil {
		return
	}
	a := j.captured.Attempt()
	a.Input.Build, a.Input.Run = options.Build, options.Run
	if j.manifest, _, j.err = a.Record(ctx, options.Recorder); j.err == nil {
		j.captured.Discard()
	}
}

// restore comes after the command, which might otherwise clean its output folder again.
func (j *job) restore() NotStored {
	folder, err := j.captured.Restore()
	if err != nil {
		folder, j.err = "", fmt.Errorf("%w; and its files could not be put back: %w", j.err, err)
	}
	return NotStored{Test: j.captured.Test().FullName(), Error: j.err.Error(), Folder: folder}
}
