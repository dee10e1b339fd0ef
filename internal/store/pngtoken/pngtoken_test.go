package pngtoken

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"testing"

	"evidence/internal/testkit"
)

func roundTrip(t *testing.T, file []byte) {
	t.Helper()
	tokens, err := Encode(nil, file)
	testkit.Must(t, err)
	got, err := Decode(tokens)
	if testkit.Must(t, err); !bytes.Equal(got, file) {
		t.Fatalf("a PNG of %d bytes came back as other bytes", len(file))
	}
}

func TestAChromiumScreenshotComesBack(t *testing.T) {
	file, err := os.ReadFile("testdata/chromium.png")
	testkit.Must(t, err)
	roundTrip(t, file)
}

// randomPNG covers stored, fixed and dynamic blocks, and one or many chunks.
func randomPNG(t testing.TB, random *rand.Rand, side int) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, 1+random.IntN(side), 1+random.IntN(side)))
	for i, noisy, shades := 0, random.IntN(len(picture.Pix)), 1+random.IntN(256); i < noisy; i++ {
		picture.Pix[i] = byte(random.IntN(shades))
	}
	var file bytes.Buffer
	testkit.Must(t, (&png.Encoder{CompressionLevel: png.CompressionLevel(-random.IntN(4))}).Encode(&file, picture))
	return append(file.Bytes(), "trailing"[:random.IntN(3)]...)
}

func TestRandomPicturesComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 150 {
		roundTrip(t, randomPNG(t, random, []int{3, 30, 200}[i%3]))
	}
}

func FuzzEncode(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 6 {
		f.Add(randomPNG(f, random, 12))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if tokens, err := Encode(nil, data); err == nil {
			_, err := Decode(tokens) // an unusual file may differ, which pack.Encode catches
			testkit.Must(t, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	tokens, err := Encode(nil, randomPNG(f, rand.New(rand.NewPCG(3, 3)), 12))
	testkit.Must(f, err)
	f.Add(tokens)
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, _ := Decode(data); len(file) > 16*len(data) {
			t.Errorf("%d bytes of tokens gave %d", len(data), len(file))
		}
	})
}
