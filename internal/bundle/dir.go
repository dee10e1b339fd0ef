package bundle

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// FromDir lists the files under dir, leaving out links. Each entry keeps the length that its file has now,
// so a log that is still being appended to reads the same every time.
func FromDir(dir string) (*Bundle, error) {
	b := New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() {
			return err
		}
		info, err := file.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		b.Add(Lazy(name, info.Size(), func() (io.ReadCloser, error) {
			return openPrefix(filepath.Join(dir, filepath.FromSlash(name)), info.Size())
		}))
		if b.OriginalSize += info.Size(); b.OriginalSize > MaxUnpacked {
			return tooLarge(dir, "holds more than %d GiB", MaxUnpacked>>30)
		}
		if len(b.entries) > MaxEntries {
			return tooLarge(dir, "has more than %d files", MaxEntries)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

func openPrefix(path string, size int64) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, size), file}, nil
}
