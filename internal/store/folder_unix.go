//go:build !windows

package store

import "os"

// syncDir makes a folder's list of names durable.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
