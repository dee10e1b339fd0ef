// Package importer finds the attempts in files and folders, and records them.
package importer

import (
	"cmp"
	"context"
	"slices"

	"evidence/internal/attempt"
	"evidence/internal/record"
	"evidence/internal/record/exported"
	"evidence/internal/record/junit"
	"evidence/internal/record/maestro"
	"evidence/internal/record/pwtest"
	"evidence/internal/record/source"
)

// formats lists what can be imported. Earlier formats get the first claim on the files that they refer to,
// and where several tell of one attempt, it is the earliest one's account that is stored.
var formats = []source.Format{
	exported.Zip,
	maestro.Output,
	pwtest.JSONReport,
	pwtest.BlobReport,
	junit.Report,
	pwtest.Trace,
}

// Options say what the files do not.
type Options struct {
	// Build overrides a report's.
	Build, Run string
	// Test and Outcome apply to traces that came with no report.
	Test    string
	Outcome attempt.Outcome
}

// Imported is an attempt that is in the store.
type Imported struct {
	*attempt.Manifest
	// Added is false for an attempt that was there before.
	Added bool `json:"added"`
	// Expired is set if its files have gone since. Importing does not bring them back.
	Expired *attempt.Expiry `json:"expired,omitempty"`
}

// Result says what came of an import. One file's error does not stop the others.
type Result struct {
	Attempts []Imported
	// Errors each name their file.
	Errors []error
	// Bare counts the traces that came with no report.
	Bare int
}

// Import records every attempt that is in or under paths.
func Import(ctx context.Context, recorder *record.Recorder, paths []string, options Options) Result {
	s := &search{}
	defer s.removeUnpacked()
	s.paths(ctx, paths)
	slices.SortStableFunc(s.found, func(a, b found) int { return a.rank - b.rank })

	result := Result{Errors: s.errors}
	imported, errs := make([]Imported, len(s.found)), make([]error, len(s.found))
	queue := record.NewQueue()
	for i, f := range s.found {
		in := &f.Input
		in.Build, in.Run = cmp.Or(options.Build, in.Build), cmp.Or(options.Run, in.Run)
		if in.Bare {
			result.Bare++
			options.describe(in)
		}
		// By title, not by id: two sources may not agree on a test's id until the first account of it is stored.
		queue.Go(in.Test.Title, func() {
			if ctx.Err() == nil {
				imported[i], errs[i] = importOne(ctx, recorder, f)
			}
		})
	}
	queue.Wait()

	listed := map[string]int{}
	for i, one := range imported {
		if errs[i] != nil && ctx.Err() == nil {
			result.Errors = append(result.Errors, s.blame(s.found[i].origin(), errs[i]))
		}
		if one.Manifest == nil {
			continue
		}
		if at, again := listed[one.ID]; again {
			result.Attempts[at].Added = result.Attempts[at].Added || one.Added
			continue
		}
		listed[one.ID], result.Attempts = len(result.Attempts), append(result.Attempts, one)
	}
	if ctx.Err() != nil {
		result.Errors = append(result.Errors, context.Cause(ctx))
	}
	return result
}

func importOne(ctx context.Context, recorder *record.Recorder, f found) (Imported, error) {
	manifest, added, err := f.Record(ctx, recorder)
	one := Imported{Manifest: manifest, Added: added}
	if err != nil || added {
		return one, err
	}
	stored, err := recorder.Archive().Attempt(ctx, manifest.ID)
	if err == nil {
		one.Expired = stored.Expired
	}
	return one, err
}

// describe applies what the user says of a trace.
func (o Options) describe(in *record.Input) {
	in.Outcome = o.Outcome
	if o.Test != "" {
		in.Fits = nil
		named := record.ParseTitle(o.Test)
		in.Test.Title, in.Test.Groups, in.Test.File = named.Title, named.Groups, cmp.Or(named.File, in.Test.File)
	}
}
