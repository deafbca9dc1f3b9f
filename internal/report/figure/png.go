package figure

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"
	"sync"

	"golang.org/x/image/font/sfnt"
	fixedpoint "golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

const (
	printZoom  = 4.0 // pixels to a unit: 384 to the inch
	mostPixels = 30e6
)

// pngEncoder reuses its compressors, as making one costs more than encoding a small image.
var pngEncoder = png.Encoder{BufferPool: new(pngBuffers)}

type pngBuffers struct{ pool sync.Pool }

func (p *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer) // nil has the encoder make one
	return buffer
}

func (p *pngBuffers) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }

// bitmap is a drawing being turned into pixels.
type bitmap struct {
	pixels     *image.RGBA
	zoom       float64
	rasteriser *vector.Rasterizer
}

func (d *drawing) png(title, caption string) ([]byte, error) {
	zoom := min(printZoom, math.Sqrt(mostPixels/(figureWidth*d.height)))
	pixels := image.NewRGBA(image.Rect(0, 0, int(math.Ceil(zoom*figureWidth)), int(math.Ceil(zoom*d.height))))
	draw.Draw(pixels, pixels.Bounds(), image.White, image.Point{}, draw.Src)
	b := bitmap{pixels, zoom, new(vector.Rasterizer)}
	for _, item := range d.items {
		switch item := item.(type) {
		case *shape:
			b.shape(item)
		case writing:
			if err := b.text(item); err != nil {
				return nil, err
			}
		case picture:
			b.picture(item)
		}
	}
	var out bytes.Buffer
	if err := pngEncoder.Encode(&out, pixels); err != nil {
		return nil, err
	}

	const afterHeader = 8 + 25 // the signature and the IHDR chunk
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(96*zoom/0.0254)))
	note := func(key, text string) []byte { return chunk("iTXt", []byte(key+"\x00\x00\x00\x00\x00"+oneLine(text))) }
	return slices.Concat(out.Bytes()[:afterHeader],
		chunk("pHYs", slices.Concat(perMetre, perMetre, []byte{1})), note("Title", title), note("Description", caption),
		out.Bytes()[afterHeader:]), nil
}

func chunk(kind string, content []byte) []byte {
	out := append(append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), kind...), content...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[4:]))
}

// fill paints the inside of polygons, by their winding.
func (b bitmap) fill(polygons [][]point, c rgb, opacity float64) {
	x, y := noSpan, noSpan
	for _, corners := range polygons {
		for _, p := range corners {
			x.add(b.zoom * p.x)
			y.add(b.zoom * p.y)
		}
	}
	if x.empty() {
		return
	}
	area := image.Rect(int(x.lo), int(y.lo), int(x.hi)+2, int(y.hi)+2).Intersect(b.pixels.Bounds())
	if area.Empty() {
		return
	}
	b.rasteriser.Reset(area.Dx(), area.Dy())
	for _, corners := range polygons {
		step := b.rasteriser.MoveTo
		for _, p := range corners {
			step(float32(b.zoom*p.x-float64(area.Min.X)), float32(b.zoom*p.y-float64(area.Min.Y)))
			step = b.rasteriser.LineTo
		}
		b.rasteriser.ClosePath()
	}
	colour := c.opaque()
	colour.A = uint8(math.Round(255 * opacity))
	b.rasteriser.Draw(b.pixels, area, image.NewUniform(colour), image.Point{})
}

// arc appends points on a circle, from one angle to another.
func arc(points []point, centre point, radius, from, to float64, sides int) []point {
	for i := range sides + 1 {
		sin, cos := math.Sincos(from + (to-from)*float64(i)/float64(sides))
		points = append(points, point{centre.x + radius*cos, centre.y + radius*sin})
	}
	return points
}

// capsules returns the outline of each of a line's segments with round ends. All wind the same way.
func capsules(line []point, width float64) [][]point {
	var outlines [][]point
	for i := 1; i < len(line); i++ {
		side := math.Atan2(line[i].y-line[i-1].y, line[i].x-line[i-1].x) + math.Pi/2
		outline := arc(make([]point, 0, 14), line[i-1], width/2, side, side+math.Pi, 6)
		outlines = append(outlines, arc(outline, line[i], width/2, side+math.Pi, side+2*math.Pi, 6))
	}
	return outlines
}

// dashed returns the stretches of a line that a pattern draws.
func dashed(line []point, pattern []float64) [][]point {
	if pattern == nil {
		return [][]point{line}
	}
	at, phase, left := line[0], 0, pattern[0]
	stretches := [][]point{{at}}
	for _, to := range line[1:] {
		for at != to {
			if distance := math.Hypot(to.x-at.x, to.y-at.y); distance <= left {
				at, left = to, left-distance
			} else {
				at, left = point{at.x + left/distance*(to.x-at.x), at.y + left/distance*(to.y-at.y)}, 0
			}
			if phase%2 == 0 {
				stretches[len(stretches)-1] = append(stretches[len(stretches)-1], at)
			}
			if left == 0 {
				phase = (phase + 1) % len(pattern)
				if left = pattern[phase]; phase%2 == 0 {
					stretches = append(stretches, []point{at})
				}
			}
		}
	}
	return stretches
}

func (b bitmap) shape(s *shape) {
	paths := slices.Clone(s.paths)
	for _, centre := range s.circles {
		paths = append(paths, arc(nil, centre, s.radius, 0, 2*math.Pi, 24))
	}
	if s.pen.fill > 0 {
		b.fill(paths, s.paint.onPaper(), s.opacity(s.pen.fill))
	}
	if s.pen.stroke == 0 {
		return
	}
	var outlines [][]point
	for _, path := range paths {
		if s.pen.fill > 0 {
			path = append(slices.Clip(path), path[0])
		}
		for _, stretch := range dashed(path, dashes[s.dash]) {
			outlines = append(outlines, capsules(stretch, s.pen.width)...)
		}
	}
	b.fill(outlines, s.stroke(), s.opacity(s.pen.stroke))
}

// text fills the glyphs' outlines, which stay sharp when turned.
func (b bitmap) text(w writing) (err error) {
	var buffer sfnt.Buffer
	var contours [][]point
	w.eachRun(func(text string, size float64, origin point) {
		place := func(p fixedpoint.Point26_6) point {
			x, y := origin.x+float64(p.X)/64/em*size, origin.y+float64(p.Y)/64/em*size
			if w.upright {
				x, y = y, -x
			}
			return point{w.at.x + x, w.at.y + y}
		}
		for _, r := range text {
			g := glyphOf(r)
			outline, failed := typeface().LoadGlyph(&buffer, g.index, fixedpoint.I(em), nil)
			err = errors.Join(err, failed)
			for _, segment := range outline {
				switch last := len(contours) - 1; segment.Op {
				case sfnt.SegmentOpMoveTo:
					contours = append(contours, []point{place(segment.Args[0])})
				case sfnt.SegmentOpLineTo:
					contours[last] = append(contours[last], place(segment.Args[0]))
				default: // TrueType's curves are quadratic
					contours[last] = curve(contours[last], place(segment.Args[0]), place(segment.Args[1]))
				}
			}
			origin.x += g.advance * size
		}
	})
	b.fill(contours, w.paint.onPaper(), 1)
	return err
}

// curve continues a line along a quadratic Bézier curve.
func curve(line []point, control, to point) []point {
	const pieces = 4.0
	from := line[len(line)-1]
	for i := 1.0; i <= pieces; i++ {
		t := i / pieces
		a, b, c := (1-t)*(1-t), 2*t*(1-t), t*t
		line = append(line, point{a*from.x + b*control.x + c*to.x, a*from.y + b*control.y + c*to.y})
	}
	return line
}

func (b bitmap) picture(p picture) {
	pixel := func(v float64) int { return int(math.Round(b.zoom * v)) }
	target := image.Rect(pixel(p.left), pixel(p.top), pixel(p.right), pixel(p.bottom))
	draw.Draw(b.pixels, target, resampled(p.image, target.Dx(), target.Dy()), image.Point{}, draw.Over)
}
