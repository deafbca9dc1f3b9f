// Package picture decodes PNG and JPEG files, resizes them, and sorts those of a folder into classes.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"slices"

	"github.com/bep/imagemeta"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
)

// formats are those that are read, by the names that package image has for them. A program may have registered others.
var formats = map[string]imagemeta.ImageFormat{"png": imagemeta.PNG, "jpeg": imagemeta.JPEG}

// Is reports whether a file that starts with some bytes is a PNG or JPEG file.
func Is(head []byte) bool {
	_, format, _ := image.DecodeConfig(bytes.NewReader(head)) // the format is known even if the rest is missing
	_, known := formats[format]
	return known
}

// A Header gives a picture's size the right way up.
type Header struct {
	Width, Height int
	Coloured      bool // it is stored in a way that allows for colour
	Deep          bool // a channel has 16 bits

	orientation int // the Exif tag by which a camera says how it was held, or 0
}

// ReadHeader reads a file's header, and refuses a picture that would take too much memory to decode.
func ReadHeader(content []byte) (h Header, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	if _, known := formats[format]; !known {
		return h, fmt.Errorf("whatever its name, it is no PNG or JPEG file: it starts with %q", content[:min(len(content), 12)])
	} else if err != nil {
		return h, fault.Damaged(err)
	}
	h = Header{Width: config.Width, Height: config.Height, orientation: orientation(content, formats[format])}
	if h.Width < 1 || h.Height < 1 {
		return h, errors.New("the picture has no pixels")
	}
	if 5 <= h.orientation && h.orientation <= 8 {
		h.Width, h.Height = h.Height, h.Width
	}
	if palette, ok := config.ColorModel.(color.Palette); ok {
		h.Coloured = slices.ContainsFunc(palette, func(c color.Color) bool { r, g, b, _ := c.RGBA(); return r != g || g != b })
	} else {
		const colourType, greyAndAlpha = 25, 4 // a byte of a PNG's header, and the value that Go decodes as colour
		grey := config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model || format == "png" && content[colourType] == greyAndAlpha
		h.Coloured = !grey
	}
	h.Deep = slices.Contains([]color.Model{color.Gray16Model, color.RGBA64Model, color.NRGBA64Model}, config.ColorModel)
	return h, limit.Picture(h.Width, h.Height, len(content))
}

// Decode reads a PNG or JPEG file, the right way up.
func Decode(content []byte) (Raster, error) {
	h, err := ReadHeader(content)
	if err != nil {
		return Raster{}, err
	}
	img, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return Raster{}, fault.Damaged(err)
	}
	return FromImage(img).upright(h.orientation), nil
}

// orientation returns a picture's Exif tag of that name. It is 0 if the tag is missing or damaged.
func orientation(content []byte, format imagemeta.ImageFormat) (value int) {
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(content), ImageFormat: format, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			short, _ := tag.Value.(uint16)
			value = int(short)
			return imagemeta.ErrStopWalking
		},
	})
	return value
}
