package data

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data/internal/picture"
	"github.com/gengap/gengap/internal/testutil/property"
)

func digitsWith(o Options) *Set { return must(Digits().With(o)) }

// testImages returns the raw pixels of a set's test rows.
func testImages(s *Set) grid[uint8] {
	return gather(s.read.inputs.(grid[uint8]), must(split(s.read, s.recipe.Options)).test)
}

// drawn enlarges a digit, and paints each level of ink from 0 to 255.
func drawn(pixels []uint8, zoom int, paint func(ink uint8) color.Color) image.Image {
	img := image.NewNRGBA(image.Rect(-3, 5, 8*zoom-3, 8*zoom+5))
	for i := range 64 * zoom * zoom {
		x, y := i%(8*zoom), i/(8*zoom)
		img.Set(x-3, y+5, paint(uint8(math.Round(float64(pixels[y/zoom*8+x/zoom])*255/16))))
	}
	return img
}

func asPNG(img image.Image) []byte {
	var file bytes.Buffer
	must(0, png.Encode(&file, img))
	return file.Bytes()
}

func chalk(ink uint8) color.Color { return color.Gray{ink} }

func TestDrawingsBecomeTheTestRows(t *testing.T) {
	s := digitsWith(Options{Pixels: ShuffledPixels})
	for note, paint := range map[string]func(ink uint8) color.Color{
		"Resized to 8×8":                  chalk,
		"Inverted, to have a dark ground": func(ink uint8) color.Color { return color.Gray{255 - ink} },
		"for being transparent: 359":      func(ink uint8) color.Color { return color.NRGBA{A: ink} },
		"Laid on a plain ground":          func(ink uint8) color.Color { return color.NRGBA{255, 255, 255, ink} },
	} {
		var images []image.Image
		for i, pixels := range testImages(s) {
			images = append(images, drawn(pixels, 1+i%3, paint))
		}
		n := must(stored(s).Images("", images...))
		equal(t, inputsOf(s, s.Test()), seen(n))
		told(t, n, note)
	}
	e, digit := digitsWith(Options{Unscaled: true}).Encoder(), testImages(s)[0]
	equal(t, float32(1), seen(must(e.Images(InvertAll, drawn(digit, 1, chalk))))[0][0])
	n := must(e.Images(InvertNone, drawn(digit, 1, func(ink uint8) color.Color { return color.Gray{255 - ink} })))
	equal(t, float32(1), seen(n)[0][0])
	told(t, n, "Left as they are")
}

// bytesEncoder leaves pixels from 0 to 255.
func bytesEncoder(shape ...int) *Encoder {
	scaling := []affine{{Spread: 1}, {Spread: 1}, {Spread: 1}}[:shape[0]]
	return &Encoder{encoding{Shape: shape, Outputs: 1, White: 255, Steps: []step{{Scaling: scaling}}}}
}

func TestPhotographsAgreeWithPillow(t *testing.T) {
	var cases []struct {
		JPEG []byte
		Grey []float32
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/pictures.json")), &cases))
	equal(t, 8, len(cases))
	for _, c := range cases {
		n := must(bytesEncoder(1, 2, 4).Read(t.Context(), ReadOptions{}, tree{"photo": c.JPEG}.write(t)))
		equal(t, c.Grey, seen(n)[0], cmpopts.EquateApprox(0, 1)) // Pillow rounds after each stage
		for end := 3; end < len(c.JPEG); end++ {
			if _, err := picture.Decode(c.JPEG[:end]); err == nil {
				t.Errorf("the first %d of %d bytes were read as a picture", end, len(c.JPEG))
			}
		}
	}
}

func TestChannelsComeFirst(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 2, 1))
	img.Set(0, 0, color.RGBA{1, 2, 3, 255})
	img.Set(1, 0, color.Gray{9})
	equal(t, []float32{1, 9, 2, 9, 3, 9}, seen(must(bytesEncoder(3, 1, 2).Images("", img)))[0])
}

func TestResizingIsTheMeanOverAreas(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 7)
		w, h, toW, toH := side.Draw(t, "w"), side.Draw(t, "h"), side.Draw(t, "to w"), side.Draw(t, "to h")
		pixels := rapid.SliceOfN(rapid.Byte(), w*h, w*h).Draw(t, "pixels")
		want := make([][4]float64, toW*toH)
		for y := range h * toH { // on a grid that is finer than both
			for x := range w * toW {
				v, cell := float64(pixels[y/toH*w+x/toW])/255, &want[y/h*toW+x/w]
				for c, value := range []float64{v, v, v, 1} {
					cell[c] += value / float64(w*h)
				}
			}
		}
		equal(t, want, picture.FromRow(pixels, []int{1, h, w}, 255).Resized(toW, toH, false), cmpopts.EquateApprox(0, 1e-12))
	})
}

func TestFoldersOfPictures(t *testing.T) {
	s := digitsWith(Options{TestRows: 2})
	first, second := asPNG(drawn(testImages(s)[0], 1, chalk)), asPNG(drawn(testImages(s)[1], 2, chalk))
	labelled := fmt.Sprint(s.Test().Label(0), "/a.png")
	dir := tree{labelled: first, "b.jpg": second, "notes.txt": nil, ".hidden/c.png": first}.write(t)
	n := must(stored(s).Read(t.Context(), ReadOptions{}, dir))
	equal(t, inputsOf(s, s.Test()), seen(n))
	equal(t, []any{[]string{filepath.Join(dir, labelled), filepath.Join(dir, "b.jpg")}, []int{s.Test().Label(0), -1}}, []any{n.Names, labelsOf(n.Rows)})
	told(t, n, "notes.txt")

	_, err := stored(s).Read(t.Context(), ReadOptions{}, filepath.Join(dir, "b.jpg"), filepath.Join(dir, "notes.txt"))
	refused(t, err, "notes.txt is not a PNG or JPEG")
	_, err = stored(s).Read(t.Context(), ReadOptions{}, tree{"cut.png": first[:len(first)-20]}.write(t))
	refused(t, err, "cut.png: the file is damaged")
	_, err = stored(s).Read(t.Context(), ReadOptions{}, tree{"a.gif": []byte("GIF89a")}.write(t))
	refused(t, err, "no unpacked PNG or JPEG files")
	_, err = shop(t, "sold,size,colour").Read(t.Context(), ReadOptions{}, dir)
	refused(t, err, "not grey or colour images")
	_, err = must(FromSlices(numbered(10, 1, 2, 2), Options{})).Encoder().Read(t.Context(), ReadOptions{}, dir)
	refused(t, err, "ready numbers")
	_, err = stored(s).Images("", nil)
	refused(t, err, "image 1 is nil")
}
