package data

import (
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gengap/gengap/data/internal/picture"
)

// canvas returns a picture of one colour, with some rectangles of another.
func canvas(width, height int, paper, ink color.Color, strokes ...image.Rectangle) *image.NRGBA64 {
	img := image.NewNRGBA64(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Bounds(), image.NewUniform(paper), image.Point{}, draw.Src)
	for _, stroke := range strokes {
		draw.Draw(img, stroke, image.NewUniform(ink), image.Point{}, draw.Src)
	}
	return img
}

func TestPicturesOf16BitsKeepTheirDepth(t *testing.T) {
	files := tree{}
	for i := range 30 {
		for class, least := range map[string]int{"low": 1030, "high": 1080} {
			img := image.NewGray16(image.Rect(0, 0, 2, 2))
			draw.Draw(img, img.Bounds(), image.NewUniform(color.Gray16{uint16(least + i)}), image.Point{}, draw.Src)
			files[fmt.Sprintf("%s/%02d.png", class, i)] = asPNG(img)
		}
	}
	dir := files.write(t)
	s := must(Load(t.Context(), dir, Options{}))
	for i, row := range inputsOf(s, s.Train()) {
		if isHigh := s.Train().Label(i) == 0; isHigh != (row[0] > 0) {
			t.Errorf("a picture of class %d has the input %g", s.Train().Label(i), row[0])
		}
	}

	unscaled := must(s.With(Options{Unscaled: true}))
	e, want := stored(unscaled), []float32{1037.0 / 65535, 1037.0 / 65535, 1037.0 / 65535, 1037.0 / 65535}
	equal(t, want, seen(must(e.Read(t.Context(), ReadOptions{}, filepath.Join(dir, "low/07.png"))))[0])
	equal(t, want, seen(must(e.Numbers([]float64{1037, 1037, 1037, 1037})))[0])
	equal(t, want, seen(must(encodeText(t, e, "1037,1037,1037,1037", ReadOptions{})))[0])
	equal(t, float32(0.2), seen(must(e.Images("", canvas(2, 2, color.Gray{51}, nil))))[0][0])
	equal(t, want, func() []float32 {
		s := must(s.With(Options{Unscaled: true, TestData: tree{"low/a.png": files["low/07.png"]}.write(t)}))
		return inputsOf(s, s.Test())[0]
	}())

	first := must(s.With(Options{Unscaled: true, Version: 1}))
	equal(t, float32(4)/255, inputsOf(first, first.Train())[0][0])
}

func TestTransparentPixelsTakeTheToneOfThePaper(t *testing.T) {
	e := digitsWith(Options{Unscaled: true}).Encoder()
	stroke := image.Rect(30, 10, 50, 70)
	want := seen(must(e.Images("", canvas(80, 80, color.Black, color.White, stroke))))
	for _, margin := range []int{1, 5} {
		for paper, ink := range map[color.Color]color.Color{color.White: color.Black, color.Black: color.White} {
			img := canvas(80, 80, color.Transparent, paper, image.Rect(margin, margin, 80-margin, 80-margin))
			draw.Draw(img, stroke, image.NewUniform(ink), image.Point{}, draw.Src)
			equal(t, want, seen(must(e.Images("", img))))
		}
	}
}

// bars are white on black, 20 pixels long and centred in 28×28, or else moved by some pixels.
func bars(shift func(i int) int) tree {
	files := tree{}
	for i := range 24 {
		half, left := 1+i%4, 14+shift(i)
		files[fmt.Sprintf("upright/%d.png", i)] = asPNG(canvas(28, 28, color.Black, color.White, image.Rect(left-half, 4, left+half, 24)))
		files[fmt.Sprintf("level/%d.png", i)] = asPNG(canvas(28, 28, color.Black, color.White, image.Rect(4, 14-half, 24, 14+half)))
	}
	return files
}

func TestDrawingsAreCentredLikeTheTrainingFigures(t *testing.T) {
	files, o := bars(func(int) int { return 0 }), Options{Shape: "1x28x28", Unscaled: true}
	e := stored(must(loadTree(t, files, o)))
	equal(t, &figure{20, 14, 14}, e.encoding.Figure)
	own := must(e.Images("", canvas(28, 28, color.Black, color.White, image.Rect(12, 4, 16, 24))))
	equal(t, nil, own.Notes)

	corner := image.Rect(10, 5, 22, 65)
	for _, img := range []image.Image{
		canvas(28, 28, color.Black, color.White, image.Rect(1, 7, 5, 27)),
		canvas(400, 150, color.White, color.Black, corner),
		canvas(200, 200, color.Transparent, color.Black, corner),
		canvas(200, 200, color.Gray{200}, color.RGBA{20, 20, 140, 255}, corner),
	} {
		n := must(e.Images("", img))
		equal(t, seen(own), seen(n))
		told(t, n, "Cropped and centred")
	}
	equal(t, make([]float32, 784), seen(must(e.Images("", canvas(50, 50, color.Black, nil))))[0])

	// Where the place of a figure varies, it may be what tells the classes apart.
	equal(t, nil, must(loadTree(t, bars(func(i int) int { return i%5 - 2 }), o)).Encoder().encoding.Figure)
	o.Version = 1
	equal(t, nil, must(loadTree(t, files, o)).Encoder().encoding.Figure)
}

// The digest is that of the same sums in Python, which rounds every product. A fused multiply-add changes it.
func TestResizingGivesTheSameBitsEverywhere(t *testing.T) {
	r := picture.Raster{Width: 37, Height: 23, At: func(x, y int) [4]float64 {
		return [4]float64{float64((7*x+13*y)%256) / 255, float64(x*y%256) / 255, float64(x%3) / 2, 1}
	}}
	var greys []float64
	for _, cell := range r.Resized(10, 7, false) {
		greys = append(greys, picture.Luma(cell, false))
	}
	equal(t, "ca52e59e86ec9578", fmt.Sprintf("%x", sha256.Sum256(appendBits(nil, greys)))[:16])
	equal(t, greys[0], picture.Luma(r.Resized(10, 7, true)[0], true), cmpopts.EquateApprox(0, math.Ldexp(1, -50)))
}
