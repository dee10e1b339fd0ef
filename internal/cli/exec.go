package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"evidence/internal/problem"
	"evidence/internal/record/execute"
	"evidence/internal/rules"
)

type execFlags struct {
	build, run, capture string
}

func newExecCommand(a *app) *cobra.Command {
	options := execFlags{capture: "full"}
	cmd := &cobra.Command{
		Use:     "exec [flags] -- COMMAND...",
		GroupID: groupRecord,
		Short:   "Run your tests and record every attempt",
		Long: `Run a command, and record each attempt of every Playwright Test run under it as that attempt ends.
Tests and configuration need no change. The command keeps its input, output, signals and exit code;
the summary goes to standard error. With --json, the command's output goes there too.`,
		Example: `  evidence exec -- npx playwright test
  evidence exec --capture light -- npm test
  evidence exec --run "$CI_PIPELINE_ID" -- npx playwright test --shard 2/4`,
		Args: func(_ *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return errors.New("name the command to run: evidence exec -- npx playwright test")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, argv []string) error { return a.exec(cmd.Context(), argv, options) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.build, "build", "", "the `build` under test (default $EVIDENCE_BUILD, else the CI's commit, else the checkout's)")
	flags.StringVar(&options.run, "run", "", "the `id` that the shards of one run share (default $EVIDENCE_RUN, else a new one)")
	flags.Var(oneOf(&options.capture, "full", "light"), "capture", "full, or light, which is faster and has no screencast")
	return cmd
}

func (a *app) exec(ctx context.Context, argv []string, flags execFlags) error {
	options, err := a.execOptions(ctx, argv, flags)
	if err != nil {
		return err
	}
	result, err := execute.Run(ctx, options)
	if err != nil {
		return err
	}
	summary := newExecSummary(options, result)
	if err := a.emit(summary, func() {}); err != nil {
		return err
	}
	summary.print(a.notes)
	return exitWith(result.ExitCode)
}

// execOptions reports the user's mistakes before any test runs. A store that is out of order stops no test.
func (a *app) execOptions(ctx context.Context, argv []string, flags execFlags) (execute.Options, error) {
	options := execute.Options{
		Argv: argv, Stdin: a.Stdin, Stdout: a.Stdout, Stderr: a.Stderr,
		Build: a.build(ctx, flags.build), Run: a.runID(flags.run), Light: flags.capture == "light",
	}
	// Whatever the command records by itself, such as a flow, belongs to the same build and run.
	options.Env = append(a.Environ[:len(a.Environ):len(a.Environ)], "EVIDENCE_BUILD="+options.Build, "EVIDENCE_RUN="+options.Run)
	if a.json {
		options.Stdout = a.Stderr
	}
	cfg, err := a.config()
	if err != nil {
		return options, err
	}
	options.Recorder, options.Unavailable = a.recorder(ctx)
	if options.Unavailable == nil {
		return options, nil
	}
	if _, err := rules.Compile(cfg); err != nil {
		return options, err
	}
	a.report(options.Unavailable)
	a.notes.Printf("The command will run, but its evidence cannot be stored.\n")
	return options, nil
}

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return problem.Exit(code)
}
