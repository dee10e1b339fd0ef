package attempt

import "time"

// FileKind says what a file holds.
type FileKind string

// The kinds of file.
const (
	FileTrace      FileKind = "trace"
	FileConsole    FileKind = "console"
	FileNetwork    FileKind = "network"
	FileScreenshot FileKind = "screenshot"
	FileVideo      FileKind = "video"
	FileLog        FileKind = "log"
	FileAttachment FileKind = "attachment"
)

// Names that scripts rely on.
const (
	TraceName   = "trace.zip"
	ConsoleName = "console.jsonl"
	NetworkName = "network.har"
)

// File is one piece of an attempt's evidence.
type File struct {
	Name        string   `json:"name"`
	Kind        FileKind `json:"kind"`
	ContentType string   `json:"content_type,omitempty"`
	// Size and Digest of a zip cover its entries, not the container.
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
	// Zip marks a file that is stored entry by entry.
	Zip bool `json:"zip,omitempty"`
	// Gap says what a zip had lost when it arrived, which its stored entries no longer show.
	Gap string `json:"gap,omitempty"`
	// OriginalSize is what the file took on disk as it arrived; 0 for one that lay inside another.
	OriginalSize int64 `json:"original_size,omitempty"`
	// DerivedFrom names the file that this one is computed from on demand. It is not stored.
	DerivedFrom string `json:"derived_from,omitempty"`
	// Taken and Source describe a picture: "runner", "screencast" or "snapshot".
	Taken  time.Time `json:"taken,omitzero"`
	Source string    `json:"source,omitempty"`
}

// File finds a file by name.
func (m *Manifest) File(name string) (File, bool) {
	for _, file := range m.Files {
		if file.Name == name {
			return file, true
		}
	}
	return File{}, false
}

// EndPicture finds the picture of the attempt's end, whatever its format.
func (m *Manifest) EndPicture() (File, bool) {
	if file, ok := m.File("final.png"); ok {
		return file, true
	}
	return m.File("final.jpg")
}
