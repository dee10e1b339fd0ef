// Command evidence keeps proof of every browser and mobile test attempt.
package main

import (
	"context"
	"os"

	"evidence/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), cli.Process{
		Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}))
}
