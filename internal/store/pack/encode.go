package pack

import "encoding/binary"

// Encode packs blobs on top of base, which may be nil.
func Encode(name string, origin Origin, _ *Pack, blobs []Blob) (*Pack, error) {
	header := Header{Origin: origin}
	var streams [streamCount][]byte
	for _, blob := range blobs {
		blob.Class = min(blob.Class, Media)
		header.Items = append(header.Items, blob.Item)
		streams[blob.Class] = append(streams[blob.Class], blob.Data...)
	}
	var body []byte
	for i, content := range streams {
		frame, err := compress(content, nil)
		if err != nil {
			return nil, err
		}
		header.Streams[i] = Stream{Stored: len(frame), Size: len(content)}
		body = append(body, frame...)
	}
	document, err := MarshalDocument(header)
	if err != nil {
		return nil, err
	}
	object := binary.LittleEndian.AppendUint32([]byte(magic), uint32(len(document)))
	return Open(name, seal(append(append(object, document...), body...)), nil)
}
