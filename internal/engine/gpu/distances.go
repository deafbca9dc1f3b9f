package gpu

import (
	"cmp"
	"context"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/parallel/progress"
)

type doubles = *buffer[float64]

// maxPanelDoubles bounds the part of a window that is held in float64 at a time.
var maxPanelDoubles = 1 << 24

// maxPanelTerms keeps a launch on a small GPU well within the two seconds that a display allows.
const maxPanelTerms = 1 << 34

// Gram implements backend.Accelerator. cuBLAS is column-major, so it is asked for the lower triangle.
func (b *Backend) Gram(ctx context.Context, dst []float64, v backend.Vectors) error {
	centre := v.Table.(floats).from(int(v.Rows[0]) * v.Width)
	v.Rows = v.Rows[1:]
	return b.sumPanels(ctx, dst, v, centre, func(s *script, sums, panel doubles, columns int) {
		n, k, one := s.toInt32(len(v.Rows)), s.toInt32(columns), 1.0
		s.calls = append(s.calls, func() error {
			return b.blas.Check(b.blas.Dsyrk(b.handle, nvidia.LowerHalf, nvidia.Plain, n, k, &one, panel.at, n, &one, sums.at, n), "multiplying")
		})
	})
}

// AbsoluteSums implements backend.Accelerator.
func (b *Backend) AbsoluteSums(ctx context.Context, dst []float64, v backend.Vectors) error {
	return b.sumPanels(ctx, dst, v, nil, func(s *script, sums, panel doubles, columns int) {
		s.launch("add_absolute", sums.n, sums, panel, len(v.Rows), columns)
	})
}

// sumPanels goes through the vectors one panel at a time. A panel is some of their columns in float64,
// laid out as [columns, vectors], with the centre subtracted unless that is nil. add queues the work
// that adds a panel's terms to the square matrix of sums, which is finally copied to dst.
func (b *Backend) sumPanels(ctx context.Context, dst []float64, v backend.Vectors, centre floats,
	add func(s *script, sums, panel doubles, columns int),
) error {
	n, s := len(v.Rows), &script{Backend: b}
	most := max(1, min(v.Width, maxPanelDoubles/n, maxPanelTerms/(n*n)))
	rows := retype[uint32](s.borrow(evenScratch, n), n)
	sums, panel := retype[float64](s.borrow(partScratch, 2*n*n), n*n), retype[float64](s.borrow(patchScratch, 2*n*most), n*most)
	if s.fault != nil {
		return s.fault
	}
	rows.Write(v.Rows)
	s.calls = append(s.calls, sums.clear)
	for from := 0; from < v.Width; from += most {
		columns, origin := min(most, v.Width-from), centre
		if centre != nil {
			origin = centre.from(from)
		}
		s.launch("widen", columns*n, panel, v.Table.(floats).from(from), rows, origin, uint64(v.Width), n)
		add(s, sums, panel, columns)
		s.calls = append(s.calls, b.wait)
		if err := cmp.Or(s.fault, ctx.Err()); err != nil {
			return err
		}
		if err := b.do(s.play); err != nil {
			return err
		}
		s.calls = nil
		progress.Report(ctx, from+columns, v.Width)
	}
	sums.Read(dst[:n*n])
	return b.err
}

// retype views scratch as n elements of another type.
func retype[E element](room floats, n int) *buffer[E] {
	return &buffer[E]{room.owner, room.lease, room.at, n}
}
