package execute

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/term"

	"evidence/internal/problem"
)

// The exit codes that shells give a command that did not start.
const (
	codeNotExecutable problem.Code = 126
	codeNotFound      problem.Code = 127
)

// child is the running command.
type child struct {
	cmd *exec.Cmd
	// atTerminal is set when it shares a terminal with us, and so gets the keyboard's signals itself.
	atTerminal bool
	exited     chan struct{}
	exitCode   int
}

func start(options Options) (*child, error) {
	c := &child{cmd: exec.Command(options.Argv[0], options.Argv[1:]...), exited: make(chan struct{})}
	if errors.Is(c.cmd.Err, exec.ErrDot) {
		c.cmd.Err = nil // the user's PATH says so, and a shell would run it
	}
	c.cmd.Env, c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = options.Env, options.Stdin, options.Stdout, options.Stderr
	// A server that the command leaves running may hold on to its output for ever.
	c.cmd.WaitDelay = time.Second
	c.atTerminal = slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) })
	c.prepare()
	switch err := c.cmd.Start(); {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return nil, problem.New(codeNotFound, "%s: command not found", options.Argv[0]).
			WithHint("give the command and its arguments as separate words: evidence exec -- npx playwright test")
	case err != nil:
		return nil, problem.New(codeNotExecutable, "start %s: %w", options.Argv[0], err)
	}
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait()
		c.exitCode = exitCodeOf(c.cmd.ProcessState)
	}()
	return c, nil
}

// relay passes signals on while the command runs. One that comes later, while evidence is being stored, calls abandon.
func (c *child) relay(ctx context.Context, signals <-chan os.Signal, abandon func()) {
	// The Ctrl-C that ended the command can reach us after the news of its end, and wrappers repeat it.
	const echo = time.Second
	var grace <-chan time.Time
	for exited, over := c.exited, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-exited:
			exited, grace = nil, time.After(echo)
		case <-grace:
			over = true
		case received := <-signals:
			if over {
				abandon()
			} else {
				c.signal(received)
			}
		}
	}
}
