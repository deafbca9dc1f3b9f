package cpu

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
)

// normalise runs a backend.FusedNormalise.
func (c call[T]) normalise(op backend.FusedNormalise) func() {
	var in [6][]T
	copy(in[:], c.in)
	w := widen(len(in[1]))
	return c.split(len(c.out), w.cols(), len(c.out), func(_, from, to int) func() {
		repeated := repeater[T]{wideRows: w}
		blocks := cutBlock(w, from, to, kernel.NormBlock[T]{
			Out: c.out, X: in[0], Addend: in[4], Activation: op.Activation, Slope: T(op.Slope),
			Centre: repeated.add(in[1]), Gain: repeated.add(in[2]), Shift: repeated.add(in[3]), AddendGain: repeated.add(in[5]),
		})
		return func() {
			repeated.refresh()
			for i := range blocks {
				kernel.Normalise(&blocks[i])
			}
		}
	})
}

// cutBlock returns elements from … to−1 of a block's tensors, with a block for each piece.
func cutBlock[T kernel.Float](w wideRows, from, to int, whole kernel.NormBlock[T]) (blocks []kernel.NormBlock[T]) {
	for _, p := range w.cut(from, to) {
		b := whole
		b.Rows, b.Cols = p.rows, p.cols
		for _, tensor := range []*[]T{&b.Out, &b.X, &b.G, &b.Addend, &b.Y} {
			if *tensor != nil {
				*tensor = (*tensor)[p.from:to]
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// sections divides the rows of a tensor for a sum. A section is summed in T, and the sections in float64.
// They depend only on the shape, so the bits do not depend on the threads.
type sections struct {
	wideRows
	size, length int       // the elements in the tensor, and in a whole section
	sums         []float64 // for each section, two for each channel
}

// sectionSize is about how many elements a section has.
const sectionSize = 1 << 15

func newSections(size, channels int) sections {
	s := sections{wideRows: widen(channels), size: size}
	s.length = min(max(sectionSize/s.cols(), sumBlock/4), sumBlock) * s.cols()
	s.sums = make([]float64, s.count()*2*channels)
	return s
}

func (s *sections) count() int { return (s.size + s.length - 1) / s.length }

// bounds returns the elements of section i.
func (s *sections) bounds(i int) (from, to int) { return i * s.length, min((i+1)*s.length, s.size) }

// rows returns how many rows of channels section i has.
func (s *sections) rows(i int) float64 {
	from, to := s.bounds(i)
	return float64((to - from) / s.channels)
}

// of returns the two sums of section i.
func (s *sections) of(i int) (first, second []float64) {
	both := s.sums[2*i*s.channels:][:2*s.channels]
	return both[:s.channels], both[s.channels:]
}

// A section is one thread's work on a range of rows. Its blocks share their Centre, Sum and Dot.
type section[T kernel.Float] struct {
	wideRows
	blocks        []kernel.NormBlock[T]
	first, second []float64 // where its sums go
	rows          float64
}

// cutSections returns sections from … to−1 of a block, the last one first. The op before has left the last
// rows in the cache, and the op after will want the first.
func cutSections[T kernel.Float](s *sections, from, to int, whole kernel.NormBlock[T]) (cut []section[T]) {
	whole.Sum, whole.Dot = kernel.Aligned[T](s.cols()), kernel.Aligned[T](s.cols())
	for i := to - 1; i >= from; i-- {
		start, end := s.bounds(i)
		first, second := s.of(i)
		cut = append(cut, section[T]{s.wideRows, cutBlock(s.wideRows, start, end, whole), first, second, s.rows(i)})
	}
	return cut
}

// sum runs a kernel on the section, and keeps each channel's Sum and Dot.
func (s *section[T]) sum(accumulate func(*kernel.NormBlock[T])) {
	sum, dot := s.blocks[0].Sum, s.blocks[0].Dot
	clear(sum)
	clear(dot)
	for i := range s.blocks {
		accumulate(&s.blocks[i])
	}
	sum, dot = foldAcross(s.wideRows, sum), foldAcross(s.wideRows, dot)
	for j := range sum {
		s.first[j], s.second[j] = float64(sum[j]), float64(dot[j])
	}
}

// centredSums runs a backend.FusedCentredSums whose second output is h, or with no activation an ops.CentredSums.
func (c call[T]) centredSums(op backend.FusedCentredSums, h []T) func() {
	var in [6][]T
	copy(in[:], c.in)
	s, accumulate := newSections(len(in[0]), len(in[2])), kernel.CentredSums[T]
	sumSections := c.split(s.count(), 1, s.size, func(_, from, to int) func() {
		repeated := repeater[T]{wideRows: s.wideRows}
		whole := kernel.NormBlock[T]{Out: h, G: in[0], X: in[1], Centre: repeated.add(in[2]), Activation: op.Activation, Slope: T(op.Slope)}
		if op.Activation == kernel.ReLUByOutput {
			whole.Y, whole.Addend = in[3], in[4]
		} else {
			whole.Gain, whole.Shift, whole.Addend = repeated.add(in[3]), repeated.add(in[4]), in[5]
		}
		cut := cutSections(&s, from, to, whole)
		return func() {
			repeated.refresh()
			for i := range cut {
				cut[i].sum(accumulate)
			}
		}
	})
	return func() {
		sumSections()
		total := s.sums[:len(c.out)]
		for sums := range slices.Chunk(s.sums[len(total):], len(total)) {
			floats.Add(total, sums)
		}
		for j, sum := range total {
			c.out[j] = T(sum)
		}
	}
}

// moments runs an ops.MomentsOp in one pass. Each section gives its mean and its sum of squared deviations,
// which are merged by the formula of Chan, Golub and LeVeque.
func (c call[T]) moments() func() {
	s, accumulate := newSections(len(c.in[0]), len(c.out)/2), kernel.Deviations[T]
	sumSections := c.split(s.count(), 1, s.size, func(_, from, to int) func() {
		cut := cutSections(&s, from, to, kernel.NormBlock[T]{X: c.in[0], Centre: kernel.Aligned[T](s.cols())})
		return func() {
			for i := range cut {
				part := &cut[i]
				centre := part.guessMean()
				part.sum(accumulate)
				for j, sum := range part.first {
					offset := sum / part.rows
					part.first[j], part.second[j] = float64(centre[j])+offset, max(part.second[j]-sum*offset, 0)
				}
			}
		}
	})
	return func() {
		sumSections()
		mean, squares := s.of(0)
		rows := s.rows(0)
		for i := 1; i < s.count(); i++ {
			otherMean, otherSquares := s.of(i)
			share := s.rows(i) / (rows + s.rows(i))
			for j := range mean {
				gap := otherMean[j] - mean[j]
				mean[j] += gap * share
				squares[j] += otherSquares[j] + gap*gap*rows*share
			}
			rows += s.rows(i)
		}
		for j := range mean {
			c.out[j], c.out[s.channels+j] = T(mean[j]), T(squares[j]/rows)
		}
	}
}

// guessMean sets the section's Centre to the mean of its first eighth, and returns it. Whatever the numbers,
// the squares about that are then at most about eight times those about the true mean, so little cancels.
func (s *section[T]) guessMean() []T {
	b := &s.blocks[0]
	rows := (b.Rows + 7) / 8
	clear(b.Centre)
	addRows(b.Centre[:b.Cols], rowsOf(b.X, b.Cols), rows)
	centre, count := foldAcross(s.wideRows, b.Centre), T(rows*b.Cols/s.channels)
	mapRows(kernel.Affine, 1/count, 1, len(centre), rowsOf(centre, 0), rowsOf(centre, 0))
	repeatAcross(s.wideRows, b.Centre)
	return centre
}
