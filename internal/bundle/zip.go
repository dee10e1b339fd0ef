package bundle

import (
	"fmt"
	"io"
	"os"
	"path"

	"github.com/klauspost/compress/zip"
)

// OpenZip reads the zip at name. Close the bundle when done with its entries.
func OpenZip(name string) (*Bundle, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	r, err := zip.OpenReader(name)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	b := New()
	b.OriginalSize = info.Size()
	b.OnClose(r.Close)
	for _, file := range r.File {
		if !file.FileInfo().IsDir() {
			b.Add(Lazy(file.Name, int64(file.UncompressedSize64), file.Open))
		}
	}
	return b, nil
}

// WriteZip packs the entries into a zip.
func (b *Bundle) WriteZip(w io.Writer) error {
	z := zip.NewWriter(w)
	for _, entry := range b.entries {
		method := zip.Deflate
		switch path.Ext(entry.Name) {
		case ".jpeg", ".jpg", ".png", ".webm", ".mp4", ".zip":
			method = zip.Store
		}
		out, err := z.CreateHeader(&zip.FileHeader{Name: entry.Name, Method: method})
		if err != nil {
			return err
		}
		if _, err := entry.WriteTo(out); err != nil {
			return err
		}
	}
	return z.Close()
}
