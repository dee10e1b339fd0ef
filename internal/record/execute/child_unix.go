//go:build unix

package execute

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

var relayedSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE}

// prepare arranges for the command to get each signal once. At a terminal it stays in our process group, for job
// control. Elsewhere it gets its own, so that it makes no difference whether we or our group were signalled.
func (c *child) prepare() {
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !c.atTerminal}
	endWithParent(c.cmd.SysProcAttr)
}

func (c *child) signal(received os.Signal) {
	switch {
	case !c.atTerminal:
		_ = syscall.Kill(-c.cmd.Process.Pid, received.(syscall.Signal))
	case received != syscall.SIGINT && received != syscall.SIGQUIT || !inForeground():
		_ = c.cmd.Process.Signal(received)
	}
}

// inForeground reports whether the keyboard's signals reach our process group.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

// terminalLike opens a pseudo-terminal that has the size of model until done is closed.
// It is raw, since model does the translating. Input and signals still come from the real terminal.
func terminalLike(model *os.File, done <-chan struct{}) (r, w *os.File, err error) {
	if r, w, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	if _, err := term.MakeRaw(int(w.Fd())); err != nil {
		return nil, nil, errors.Join(err, r.Close(), w.Close())
	}
	_ = pty.InheritSize(model, r)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for {
			select {
			case <-resized:
				_ = pty.InheritSize(model, r)
			case <-done:
				return
			}
		}
	}()
	return r, w, nil
}

// exitCodeOf reports death by a signal as shells do.
func exitCodeOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
