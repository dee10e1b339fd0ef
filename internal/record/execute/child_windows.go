package execute

import (
	"errors"
	"os"
)

// A console sends Ctrl-C to every process on it, so there is nothing to pass on: we only have to outlive it.
var relayedSignals = []os.Signal{os.Interrupt}

func (c *child) prepare() {}

func (c *child) signal(os.Signal) {}

func terminalLike(*os.File, <-chan struct{}) (r, w *os.File, err error) {
	return nil, nil, errors.New("on Windows, what goes to a console cannot be copied")
}

func exitCodeOf(state *os.ProcessState) int { return state.ExitCode() }
