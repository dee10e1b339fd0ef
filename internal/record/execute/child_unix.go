//go:build unix

package execute

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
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

// exitCodeOf reports death by a signal as shells do.
func exitCodeOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
