//go:build unix

package lane

import (
	"io"
	"os"
	"testing"

	"evidence/internal/testkit"
)

func TestStopEndsAChildThatMadeAGroupOfItsOwn(t *testing.T) {
	said, output := io.Pipe()
	p, err := startProcess(`bash -c 'set -m; sleep 600 & echo started; wait'`, t.TempDir(), os.Environ(), output, false)
	testkit.Must(t, err)
	_, err = io.ReadFull(said, make([]byte, len("started\n")))
	testkit.Must(t, err)
	go func() { _, _ = io.Copy(io.Discard, said) }()
	p.stop()
	testkit.Eventually(t, "nothing holds the command's output open", p.over)
}
