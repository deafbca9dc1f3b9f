package trainer

import (
	"cmp"
	"math"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/optim"
)

// tiny is added to a norm that is divided by, so that zeros stay zeros.
const tiny = 1e-20

// storedShape returns the sides of a matrix as it lies on the device. A layer's weight lies transposed, with its
// inputs in another order than PyTorch's. Orthogonalising commutes with both changes.
func storedShape(e network.Entry) (rows, cols int) {
	if e.Out > 0 {
		return e.Size() / e.Out, e.Out
	}
	return e.Shape[0], e.Size() / e.Shape[0]
}

// addMuon applies optim.Muon to matrices, one after another in the same scratch. block has the coefficients
// of the last stage, which is plain descent with decay along the orthogonalised direction.
func (u *update) addMuon(o optim.Muon, matrices network.Layout, block network.Buffer) {
	t, size, side := u.trainer, 0, 0
	for _, e := range matrices {
		size, side = max(size, e.Size()), max(side, min(storedShape(e)))
	}
	direction, nesterov, norm := u.floats(size), u.floats(blockSize), u.floats(1)
	scratch := [3]network.Buffer{u.floats(size), u.floats(side * side), u.floats(side * side)}
	if u.err != nil {
		return
	}
	// At a rate of −1, Nesterov's rule takes zeros to g + momentum·m. Clipping is for this stage, and not the last.
	momentum := cmp.Or(o.Momentum, defaults.MuonMomentum)
	coefficients := backend.Rule{Rate: -1, M: momentum, First: momentum, Second: 1}.Coefficients()
	nesterov.Write(coefficients[:])
	clip := block.Slice(kernel.KClip, kernel.KClip+1)
	u.add(ops.Unary{Func: kernel.Copy}, nesterov.Slice(kernel.KClip, kernel.KClip+1), clip)
	u.add(ops.Fill{Value: 1}, clip)

	for _, e := range matrices {
		x, w := direction.Slice(0, e.Size()), e.Within(t.storage.Weights)
		units := float64(e.Shape[0])
		u.add(ops.Fill{}, x)
		u.add(backend.Update{Rule: kernel.Momentum}, x, nesterov, e.Within(t.gradients), e.Within(t.moments[0]))
		u.code = append(u.code, normalize(x, x, norm, 1, defaults.MuonEpsilon))
		for left := cmp.Or(o.Steps, defaults.MuonSteps); left > 1; left-- {
			u.addNewtonSchulz(e, x, scratch, 1)
		}
		u.addNewtonSchulz(e, x, scratch, math.Sqrt(max(1, units*units/float64(e.Size()))))
		if o.Rescale {
			u.code = append(u.code, normalize(w, w, norm, math.Sqrt(units), tiny))
		}
		u.add(backend.Update{Rule: kernel.Descend}, w, block, x)
	}
}

// addNewtonSchulz sets X to scale·(a·X + (b·A + c·A²)·X), with A = X·Xᵀ. For a tall matrix it
// multiplies from the right instead, with A = Xᵀ·X, which gives the same for less.
func (u *update) addNewtonSchulz(e network.Entry, x network.Buffer, scratch [3]network.Buffer, scale float64) {
	rows, cols := storedShape(e)
	side, tall := min(rows, cols), rows > cols
	product, gram, polynomial := scratch[0].Slice(0, e.Size()), scratch[1].Slice(0, side*side), scratch[2].Slice(0, side*side)
	combine := func(a float64, x network.Buffer, b float64, y network.Buffer) { // x = a·x + b·y
		u.add(ops.Unary{Func: kernel.Affine, K: [2]float64{a}}, x, x)
		if b != 1 {
			u.add(ops.Unary{Func: kernel.Affine, K: [2]float64{b}}, y, y)
		}
		u.add(ops.Binary{Func: kernel.Add}, x, x, y)
	}
	u.add(ops.MatMulOp{M: side, N: side, K: max(rows, cols), TransA: tall, TransB: !tall}, gram, x, x)
	u.add(ops.MatMulOp{M: side, N: side, K: side}, polynomial, gram, gram)
	combine(scale*defaults.MuonC, polynomial, scale*defaults.MuonB, gram)
	left, right := polynomial, x
	if tall {
		left, right = x, polynomial
	}
	u.add(ops.MatMulOp{M: rows, N: cols, K: side}, product, left, right)
	combine(scale*defaults.MuonA, x, 1, product)
}

// normalize returns the instruction that sets dst to src·length/(‖src‖ + epsilon). norm is scratch for one number.
func normalize(dst, src, norm network.Buffer, length, epsilon float64) network.Instruction {
	return network.Instruction{Op: backend.Normalize{Norm: length, Epsilon: epsilon}, In: []network.Buffer{src}, Out: []network.Buffer{dst, norm}}
}
