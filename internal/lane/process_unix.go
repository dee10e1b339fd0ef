//go:build unix

package lane

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// detach gives cmd a session and a process group of its own, out of reach of the terminal.
func detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

// A group that is already gone is what these two want.
func terminateGroup(id int) { _ = syscall.Kill(-id, syscall.SIGTERM) }
func killGroup(id int)      { _ = syscall.Kill(-id, syscall.SIGKILL) }

// redirectOutput sends this process's own output, such as a panic, to a file.
func redirectOutput(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(unix.Dup2(int(file.Fd()), 1), unix.Dup2(int(file.Fd()), 2))
}
