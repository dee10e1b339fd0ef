package pack

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	windowSize = 8 << 20
	// decoderSlack is the room past the end of its output that the decoder needs for its fast path.
	decoderSlack = 32
	// historyID is the dictionary id of a stream that is compressed against its history.
	historyID = 1
)

// tuning is what an encoder is set up for. Changing either field would build its tables anew.
type tuning struct {
	level       zstd.EncoderLevel
	withHistory bool
}

// encoders bounds how many run at once, since each holds megabytes of tables.
var encoders = func() chan map[tuning]*zstd.Encoder {
	sets := make(chan map[tuning]*zstd.Encoder, min(runtime.GOMAXPROCS(0), 4))
	for range cap(sets) {
		sets <- map[tuning]*zstd.Encoder{}
	}
	return sets
}()

var decoders sync.Pool

// compress writes content as one zstd frame that may refer back into history.
func compress(content, history []byte, level zstd.EncoderLevel) ([]byte, error) {
	set := <-encoders
	defer func() { encoders <- set }()
	var dictionary []zstd.EOption
	if len(history) > 0 {
		dictionary = append(dictionary, zstd.WithEncoderDictRaw(historyID, history))
	}
	var frame bytes.Buffer
	var err error
	tuned := tuning{level, len(history) > 0}
	if set[tuned] == nil {
		set[tuned], err = zstd.NewWriter(&frame, append(dictionary, zstd.WithEncoderLevel(level),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowSize), zstd.WithLowerEncoderMem(true))...)
	} else {
		err = set[tuned].ResetWithOptions(&frame, dictionary...)
	}
	if err != nil {
		return nil, err
	}
	// EncodeAll would index the history a second time.
	_, err = set[tuned].Write(content)
	err = errors.Join(err, set[tuned].Close())
	return frame.Bytes(), err
}

// decompress undoes compress, appending to dst.
func decompress(dst, frame, history []byte) (content []byte, err error) {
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
	content, err = decoder.DecodeAll(frame, dst)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return content, nil
}
