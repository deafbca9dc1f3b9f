package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/gengap/gengap/internal/fault/limit"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

func isPNG(head []byte) bool     { return bytes.HasPrefix(head, []byte(pngMagic[:4])) }
func isPicture(head []byte) bool { return isPNG(head) || bytes.HasPrefix(head, []byte("\xff\xd8\xff")) }

// A pictureHeader gives a picture's size the right way up.
type pictureHeader struct {
	width, height int
	coloured      bool // it is stored in a way that allows for colour
	deep          bool // a channel has 16 bits
}

// readPictureHeader refuses a picture that would take too much memory to decode.
func readPictureHeader(content []byte) (h pictureHeader, err error) {
	const greyAndAlpha = 4 // a PNG's colour type, which Go decodes as colour
	measure := jpeg.DecodeConfig
	if isPNG(content) {
		measure = png.DecodeConfig
	} else if !isPicture(content) {
		return h, fmt.Errorf("whatever its name, it is no PNG or JPEG file: it starts with %q", content[:min(len(content), 12)])
	}
	config, err := measure(bytes.NewReader(content))
	if err != nil {
		return h, damaged(err)
	}
	if h = (pictureHeader{width: config.Width, height: config.Height}); h.width < 1 || h.height < 1 {
		return h, errors.New("the picture has no pixels")
	}
	if orientation := orientation(content); 5 <= orientation && orientation <= 8 {
		h.width, h.height = h.height, h.width
	}
	if palette, ok := config.ColorModel.(color.Palette); ok {
		h.coloured = slices.ContainsFunc(palette, func(c color.Color) bool { r, g, b, _ := c.RGBA(); return r != g || g != b })
	} else {
		h.coloured = config.ColorModel != color.GrayModel && config.ColorModel != color.Gray16Model && (!isPNG(content) || content[25] != greyAndAlpha)
	}
	h.deep = slices.Contains([]color.Model{color.Gray16Model, color.RGBA64Model, color.NRGBA64Model}, config.ColorModel)
	return h, limit.Picture(h.width, h.height, len(content))
}

// decodePicture reads a PNG or a JPEG, the right way up.
func decodePicture(content []byte) (raster, error) {
	if _, err := readPictureHeader(content); err != nil {
		return raster{}, err
	}
	decode := jpeg.Decode
	if isPNG(content) {
		decode = png.Decode
	}
	img, err := decode(bytes.NewReader(content))
	if err != nil {
		return raster{}, damaged(err)
	}
	return rasterOf(img).upright(orientation(content)), nil
}

// orientation returns the Exif tag by which a camera says how it was held, or 0.
func orientation(content []byte) int {
	const tag, entryBytes = 0x0112, 12
	tiff := exifOfJPEG(content)
	if isPNG(content) {
		tiff = exifOfPNG(content)
	}
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff)-2)):]
	for i := range min(int(order.Uint16(directory)), (len(directory)-2)/entryBytes) {
		if entry := directory[2+i*entryBytes:]; order.Uint16(entry) == tag {
			return int(order.Uint16(entry[8:]))
		}
	}
	return 0
}

// exifOfJPEG goes through the segments before the pixels: each is ff, a marker, and a length that counts itself.
func exifOfJPEG(content []byte) []byte {
	const startOfScan = 0xda
	for rest := content[min(2, len(content)):]; len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan; {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok {
			return tiff
		}
		rest = rest[end:]
	}
	return nil
}

// exifOfPNG goes through the chunks: each is a length, a name, its data and a checksum.
func exifOfPNG(content []byte) []byte {
	for rest := content[min(len(pngMagic), len(content)):]; len(rest) >= 12; {
		end := 8 + min(int64(binary.BigEndian.Uint32(rest)), int64(len(rest)-12))
		if string(rest[4:8]) == "eXIf" {
			return rest[8:end]
		}
		rest = rest[end+4:]
	}
	return nil
}
