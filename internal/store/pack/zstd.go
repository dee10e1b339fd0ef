package pack

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	window = 8 << 20
	// historyID is the dictionary id of a stream that is compressed against its history.
	historyID = 1
)

// encoders bounds how many encoders exist, since each holds tens of megabytes. A nil one is not made yet.
var encoders = func() chan *zstd.Encoder {
	slots := make(chan *zstd.Encoder, min(runtime.GOMAXPROCS(0), 4))
	for range cap(slots) {
		slots <- nil
	}
	return slots
}()

var decoders sync.Pool

// compress writes content as one zstd frame that may refer back into history.
func compress(content, history []byte) (frame []byte, err error) {
	encoder := <-encoders
	defer func() { encoders <- encoder }()
	if encoder == nil {
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
	}
	dictionary := zstd.WithEncoderDictDelete()
	if len(history) > 0 {
		dictionary = zstd.WithEncoderDictRaw(historyID, history)
	}
	if err := encoder.ResetWithOptions(nil, dictionary); err != nil {
		return nil, err
	}
	return encoder.EncodeAll(content, nil), nil
}

// decompress undoes compress. Size is what the frame is expected to hold, or 0 if that is not known.
func decompress(frame, history []byte, size int) (content []byte, err error) {
	decoder, _ := decoders.Get().(*zstd.Decoder)
	if decoder == nil {
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxStream))
		if err != nil {
			return nil, err
		}
	}
	defer decoders.Put(decoder)
	if err := decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(historyID, history)); err != nil {
		return nil, err
	}
	// The decoder's fast path needs a little room past the end.
	content, err = decoder.DecodeAll(frame, make([]byte, 0, size+32))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return content, nil
}
