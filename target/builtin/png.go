package builtin

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"

	"execbench/target"
)

// maxPNGPixels keeps a mutated size from turning the benchmark into one of allocation.
const maxPNGPixels = 1 << 14

// decodePNG's first checks are the signature, the chunks' framing and checksums, and the header.
func decodePNG(data []byte) {
	framed := mendChecksums(data)
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || int64(config.Width)*int64(config.Height) > maxPNGPixels {
		return
	}
	if framed {
		target.Event(AcceptedEvent)
	}
	if _, err := png.Decode(bytes.NewReader(data)); err == nil {
		target.Event("decoded")
	}
}

// mendChecksums does what a fuzzing harness for PNG does: without it almost no mutation
// gets to the decoder. It reports whether the chunks fill the file exactly.
func mendChecksums(data []byte) bool {
	const signature, overhead = 8, 12
	chunks := data[min(signature, len(data)):]
	for len(chunks) >= overhead {
		length := binary.BigEndian.Uint32(chunks)
		if int64(length) > int64(len(chunks)-overhead) {
			return false
		}
		binary.BigEndian.PutUint32(chunks[8+length:], crc32.ChecksumIEEE(chunks[4:8+length]))
		chunks = chunks[overhead+length:]
	}
	return len(chunks) == 0
}

func pngSeeds() [][]byte {
	bounds := image.Rect(0, 0, 8, 8)
	var palette color.Palette
	for i := range uint8(16) {
		palette = append(palette, color.NRGBA{i * 16, 255 - i*8, i * 5, 255 - i})
	}
	gray, colour, indexed := image.NewGray(bounds), image.NewNRGBA(bounds), image.NewPaletted(bounds, palette)
	for y := range 8 {
		for x := range 8 {
			gray.SetGray(x, y, color.Gray{uint8(x*x*3 + y*17)})
			colour.SetNRGBA(x, y, color.NRGBA{uint8(x * 31), uint8(y * 29), uint8(x * y * 5), uint8(255 - x)})
			indexed.SetColorIndex(x, y, uint8(x+y*y)%16)
		}
	}
	return [][]byte{encodePNG(gray, png.NoCompression), encodePNG(colour, png.BestCompression), encodePNG(indexed, png.BestSpeed)}
}

func encodePNG(picture image.Image, level png.CompressionLevel) []byte {
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: level}).Encode(&file, picture); err != nil {
		panic(err) // A valid picture and a buffer cannot fail.
	}
	return file.Bytes()
}
