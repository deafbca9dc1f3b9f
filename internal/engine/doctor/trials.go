package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/run/window"
)

func newGenerator() *generator { return &generator{random.New(0, "doctor").At(0)} }

func (m *generator) cases() []opCase {
	return slices.Concat(m.elementwise(), m.axes(), m.products(), m.cifarConvolutions(), m.pools(), m.norms(), m.attention(), m.updates(), m.draws(), m.scans())
}

func trials(threads int) (all []trial) {
	m := newGenerator()
	for _, c := range m.cases() {
		all = append(all, trial{c.name, c.prepare})
	}
	path := [][]float32{m.signed(walkWidth)}
	for range walkSteps {
		next := m.uniform(walkWidth, -1e-3, 1e-3)
		for i, x := range path[len(path)-1] {
			next[i] += x
		}
		path = append(path, next)
	}
	return append(all,
		trial{"Euclidean distances", distancesAlong(path, window.Euclidean, threads)},
		trial{"mean absolute distances", distancesAlong(path, window.MeanAbsolute, threads)})
}

// prepare sets up the case's instruction. The result includes the inputs, since an update must change
// some of them and no other op may.
func (c opCase) prepare(_ context.Context, device network.Device) (func() error, func() [][]float64, error) {
	rows, err := device.Words(batch)
	clock, err2 := device.Words(2)
	if err := errors.Join(err, err2); err != nil {
		return nil, nil, err
	}
	order, source := make([]uint32, sourceRows), random.New(0, "rows").At(0)
	random.Permute(&source, order)
	rows.Write(order[:batch])
	clock.Write([]uint32{12345, 1})
	var buffers []network.Buffer
	for _, values := range slices.Concat(c.out, c.in) {
		buffer, err := device.Floats(len(values))
		if err != nil {
			return nil, nil, err
		}
		buffer.Write(values)
		buffers = append(buffers, buffer)
	}
	program, err := device.Compile([]network.Instruction{{Op: c.op(rows, clock), Out: buffers[:len(c.out)], In: buffers[len(c.out):]}})
	if err != nil {
		return nil, nil, err
	}
	return program.Run, func() [][]float64 {
		result := make([][]float64, len(buffers))
		for i, buffer := range buffers {
			for _, x := range network.Fetch(buffer) {
				result[i] = append(result[i], float64(x))
			}
		}
		return result
	}, nil
}

// The distances are compared on a random walk of so many steps and dimensions.
const walkSteps, walkWidth = 100, 20_000

type metric func(ctx context.Context, r *window.Ring, first, last, threads int) (*mat.SymDense, error)

func distancesAlong(path [][]float32, between metric, threads int) func(context.Context, network.Device) (func() error, func() [][]float64, error) {
	return func(ctx context.Context, device network.Device) (run func() error, result func() [][]float64, err error) {
		ring := window.NewRing(walkWidth, len(path), 1)
		if accelerator, ok := device.(backend.Accelerator); ok {
			if ring, err = window.NewDeviceRing(accelerator, walkWidth, len(path)); err != nil {
				return nil, nil, err
			}
		}
		for step, point := range path {
			err = cmp.Or(err, ring.Put(step, point))
		}
		var distances *mat.SymDense
		run = func() (err error) {
			distances, err = between(ctx, ring, 0, len(path)-1, threads)
			return err
		}
		return run, func() [][]float64 { return [][]float64{mat.DenseCopyOf(distances).RawMatrix().Data} }, err
	}
}
