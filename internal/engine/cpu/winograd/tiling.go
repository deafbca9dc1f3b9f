package winograd

import "github.com/gengap/gengap/internal/engine/kernel"

const (
	tileSize = 4           // a tile's outputs, each way
	span     = 6           // its points, each way
	points   = span * span // the matrices in the transformed domain
)

// A shape says where the elements of some images lie, and how they are cut into tiles.
type shape struct {
	h, w, c                       int
	imageStep, rowStep, pixelStep int
	pad                           int // the first tile begins this far above and left of the image
	down, across                  int // the tiles in an image
}

// images returns the shape of images that are stored one after another, channels last.
func images(h, w, c, pad, down, across int) shape {
	return shape{h: h, w: w, c: c, imageStep: h * w * c, rowStep: w * c, pixelStep: c, pad: pad, down: down, across: across}
}

// filters returns the shape of [3, 3, in, out] filters, as an image of one tile for each input channel.
func filters(in, out int) shape {
	return shape{h: 3, w: 3, c: out, imageStep: out, rowStep: 3 * in * out, pixelStep: in * out, down: 1, across: 1}
}

// A tiling transforms a strip, which is one row of an image's tiles, to or from the Blocked matrices of the
// transformed domain. There is a matrix for each point, with a row for each tile and a column for each channel.
//
// A transform in two dimensions is a vertical pass and a horizontal one. The vertical pass runs along whole
// rows of the image, so tiles share the work where they overlap. Between the two passes lie the six lines of
// a sheet, whose margins are the image's padding.
type tiling struct {
	shape
	matrices             kernel.Blocked
	vertical, horizontal kernel.Pass
	line                 int // the numbers in a line of the sheet
}

// newTiling lists the places of both passes, which lead either into the transformed domain or out of it.
func newTiling(s shape, matrices kernel.Blocked, vertical, horizontal kernel.Transform) *tiling {
	const unit = kernel.MaxBlockLanes
	lanes := kernel.BlockLanes()
	t := &tiling{shape: s, matrices: matrices, line: ((tileSize*s.across+2)*s.c/unit + 2) * unit}
	t.vertical.Transform, t.horizontal.Transform = vertical, horizontal
	add := (*kernel.Pass).Add
	if outputs, _ := vertical.Size(); outputs < span {
		add = func(p *kernel.Pass, later, earlier int) { p.Add(earlier, later) }
	}

	runs, length := s.w, s.c
	if s.pixelStep == s.c {
		runs, length = 1, s.w*s.c
	}
	for run := range runs {
		for i := 0; i < length; i += lanes {
			i := min(i, length-lanes) // The last vector overlaps the one before, and so stays within the image.
			add(&t.vertical, (s.pad+run)*s.c+i, run*s.pixelStep+i)
		}
	}
	// A pixel's last block may reach into the next pixel. It goes first, so that what it spills is overwritten.
	for y := range span {
		for channel := (matrices.Blocks() - 1) * lanes; channel >= 0; channel -= lanes {
			for tile := range s.across {
				add(&t.horizontal, matrices.Index(y*span, tile, channel), y*t.line+tile*tileSize*s.c+channel)
			}
		}
	}
	return t
}

// sheetLen is the size of a sheet: its six lines, and a spare one that stands for rows outside the image.
// A sheet must be all zeros before its first strip.
func (t *tiling) sheetLen() int { return (span + 1) * t.line }

// rows sets lines to a strip's rows of the images.
func (t *tiling) rows(lines *kernel.Lines, images, sheet []float32, strip int) {
	image, top := images[strip/t.down*t.imageStep:], strip%t.down*tileSize-t.pad
	for i := range span {
		if y := top + i; y >= 0 && y < t.h {
			lines[i] = image[y*t.rowStep:]
		} else {
			lines[i] = sheet[span*t.line:]
		}
	}
}

// spaced sets lines to parts of x that begin a step apart.
func spaced(lines *kernel.Lines, x []float32, step int) {
	for i := range span {
		lines[i] = x[i*step:]
	}
}

// load transforms strips from … to−1 of the images into the matrices, from a given row of those on.
func (t *tiling) load(matrices []float32, row int, images, sheet []float32, from, to int) {
	var rows, lines, columns, tiles kernel.Lines
	spaced(&lines, sheet, t.line)
	spaced(&columns, sheet, t.c)
	for strip := from; strip < to; strip++ {
		t.rows(&rows, images, sheet, strip)
		t.vertical.Run(&lines, &rows)
		spaced(&tiles, matrices[(row+(strip-from)*t.across)*kernel.BlockLanes():], t.matrices.Stride)
		t.horizontal.Run(&tiles, &columns)
	}
}

// store transforms the first rows of the matrices into strips from … to−1 of the images. bias is as long as a
// row of an image, if the vertical transform takes one.
func (t *tiling) store(images, matrices, sheet, bias []float32, from, to int) {
	var rows, lines, columns, tiles kernel.Lines
	spaced(&lines, sheet, t.line)
	spaced(&columns, sheet, t.c)
	lines[span] = bias
	for strip := from; strip < to; strip++ {
		spaced(&tiles, matrices[(strip-from)*t.across*kernel.BlockLanes():], t.matrices.Stride)
		t.horizontal.Run(&columns, &tiles)
		t.rows(&rows, images, sheet, strip)
		t.vertical.Run(&rows, &lines)
	}
}

// within returns the part of the images that strips from … to−1 begin to cover.
func (t *tiling) within(images []float32, from, to int) []float32 {
	start := func(strip int) int {
		return min(len(images), strip/t.down*t.imageStep+min(t.h, strip%t.down*tileSize+t.pad)*t.rowStep)
	}
	return images[start(from):start(to)]
}
