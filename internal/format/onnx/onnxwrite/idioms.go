package onnxwrite

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// idiom translates several ops that ONNX has one operator for, if they end in this node. The model would be right without
// it. With it, runtimes use their fused kernels, and the usual layers can be imported again.
func (t *translator) idiom(n *ops.Node, in []*ops.Node) (value, bool) {
	switch op := ops.Of(n).(type) {
	case ops.NormaliseOp:
		return t.batchNorm(in[0], in[1], in[2], in[3])
	case ops.Unary:
		if op.Func == kernel.Affine && op.K[1] == 0 {
			return t.mean(in[0], op.K[0])
		}
		if affine, x := unaryOf(in[0], kernel.Affine); x != nil && op == (ops.Unary{Func: kernel.Clip, K: [2]float64{0, 1}}) {
			v := t.value(x)
			return value{t.node("HardSigmoid", attributes{"alpha": affine[0], "beta": affine[1]}, v.name), v.channelsFirst}, true
		}
	case ops.Binary:
		if op.Func == kernel.Add {
			return t.concat(n, in[0], in[1])
		}
		if op.Func == kernel.Mul {
			return t.gate(in[0], in[1])
		}
	}
	return value{}, false
}

// unaryOf returns the constants and the input of a node that applies a function, and otherwise no node.
func unaryOf(n *ops.Node, f kernel.Func) (k [2]float64, x *ops.Node) {
	if op, ok := ops.Of(n).(ops.Unary); ok && op.Func == f {
		return op.K, ops.Children(n)[0]
	}
	return k, nil
}

// batchNorm finds gain = scale/√(variance + ε), where there may be no scale.
func (t *translator) batchNorm(x, mean, gain, shift *ops.Node) (value, bool) {
	factors := []*ops.Node{gain}
	if ops.Of(gain) == (ops.Binary{Func: kernel.Mul}) {
		factors = ops.Children(gain)
	}
	_, sum := unaryOf(factors[len(factors)-1], kernel.Rsqrt)
	if sum == nil || x.Dims() != 2 && x.Dims() != 4 {
		return value{}, false
	}
	k, variance := unaryOf(sum, kernel.Affine)
	if variance == nil || k[0] != 1 {
		return value{}, false
	}
	y := value{channelsFirst: x.Dims() == 4}
	input, scale := t.as(y, x), ""
	if channels := gain.Shape()[0]; len(factors) == 1 {
		scale = t.floats("", slices.Repeat([]float32{1}, channels), channels)
	} else {
		scale = t.plain(factors[0])
	}
	y.name = t.node("BatchNormalization", attributes{"epsilon": k[1]}, input, scale, t.plain(shift), t.plain(mean), t.plain(variance))
	return y, true
}

// mean finds a sum over a patch, or over an image, that is divided by its number of terms.
func (t *translator) mean(sum *ops.Node, factor float64) (value, bool) {
	switch op := ops.Of(sum).(type) {
	case ops.PoolSum:
		if factor == 1/float64(op.Taps()) {
			return t.pool("AveragePool", op.Window, ops.Children(sum)[0]), true
		}
	case ops.Sum:
		x := ops.Children(sum)[0]
		if s := x.Shape(); len(s) == 4 && sum.Dims() == 2 && op.Span == (ops.Span{Outer: s[0], N: s[1] * s[2], Inner: s[3]}) && factor == 1/float64(op.N) {
			return value{name: t.node("Flatten", nil, t.node("GlobalAveragePool", nil, t.image(x)))}, true
		}
	}
	return value{}, false
}

// concat finds the sum of two tensors that are each padded where the other lies.
func (t *translator) concat(n, a, b *ops.Node) (value, bool) {
	first, ok := ops.Of(a).(ops.Pad)
	if !ok || first.From != 0 || ops.Of(b) != (ops.Pad{Span: first.Span, From: first.Len, Len: first.N - first.Len}) {
		return value{}, false
	}
	a, b = ops.Children(a)[0], ops.Children(b)[0]
	x := t.value(a)
	return value{t.node("Concat", attributes{"axis": x.axis(changedAxis(n, a))}, x.name, t.as(x, b)), x.channelsFirst}, true
}

// gate finds the product of images with a number for each row and channel, which was repeated for every pixel.
func (t *translator) gate(x, repeated *ops.Node) (value, bool) {
	if x.Dims() != 4 {
		return value{}, false
	}
	rows, channels := x.Shape()[0], x.Shape()[3]
	for n := repeated; t.perRow[n]; n = ops.Children(n)[0] {
		switch op := ops.Of(n).(type) {
		case ops.ReshapeOp:
		case ops.Repeat:
			if op.Inner%channels != 0 || op.Outer%rows != 0 {
				return value{}, false
			}
		default:
			if n == repeated || n.Shape()[0] != rows || ops.Size(n.Shape()) != rows*channels || n.Shape()[n.Dims()-1] != channels {
				return value{}, false
			}
			return value{t.node("Mul", nil, t.image(x), t.reshape(t.value(n).name, channels, 1, 1)), true}, true
		}
	}
	return value{}, false
}
