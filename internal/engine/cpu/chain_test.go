package cpu

import (
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
)

// randomCode works on a few buffers, which it overwrites as freely as a plan does, and more.
func randomCode(seed uint64) (code []backend.Instruction[float32], memory []float32) {
	const images, side, channels = 32, 16, 32
	const rows, size = images * side * side, images * side * side * channels
	source := random.New(seed, "test").At(0)
	memory = make([]float32, 4*size)
	for i := range memory {
		memory[i] = float32(i*i%2003-1001) / 1000
	}
	pick := func(from, length int) backend.Buffer[float32] {
		return buffer[float32](memory[from+source.IntN(2)*length:][:length])
	}
	large := func() backend.Buffer[float32] { return pick(0, size) }
	row := func() backend.Buffer[float32] { return pick(2*size, channels) }
	pooled := func() backend.Buffer[float32] { return pick(source.IntN(2)*size/4+3*size, size/4) }
	add := func(op any, out backend.Buffer[float32], in ...backend.Buffer[float32]) {
		code = append(code, backend.Instruction[float32]{Op: op, In: in, Out: out})
	}
	span := ops.Span{Outer: 1, N: rows, Inner: channels}
	window := ops.Window{N: images, H: side, W: side, C: channels, KH: 2, KW: 2, Stride: 2, OH: side / 2, OW: side / 2}
	for range 12 {
		switch source.IntN(9) {
		case 0:
			add(ops.Binary{Func: kernel.Add}, large(), large(), large())
		case 1:
			add(ops.Binary{Func: kernel.Sub}, large(), large(), row())
		case 2:
			add(ops.ReLUOp{Slope: 0.5}, large(), large())
		case 3:
			add(ops.Sum{Span: span}, row(), large())
		case 4:
			add(ops.Unary{Func: kernel.Affine, K: [2]float64{1e-3, 1}}, row(), row())
		case 5:
			add(ops.Repeat{Span: span}, large(), row())
		case 6:
			add(ops.PoolMax{Window: window}, pooled(), large())
		case 7:
			from, index := large(), pooled()
			add(ops.PoolMax{Window: window}, buffer[float32](memory[2*size+size/2:][:size/4]), from)
			add(ops.PoolIndex{Window: window}, index, from, code[len(code)-1].Out)
			add(ops.PoolSpread{Window: window}, large(), pooled(), index)
		case 8: // a view across two others
			add(ops.Unary{Func: kernel.Copy}, buffer[float32](memory[3*size:]), large())
		}
	}
	return code, memory
}

func TestChainsChangeNoBit(t *testing.T) {
	run := func(b *Backend[float32], code []backend.Instruction[float32]) {
		p, err := b.Compile(code)
		if err == nil {
			err = p.Run()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	longest := 0
	for seed := range uint64(40) {
		b := New[float32](1 + int(seed%3))
		code, got := randomCode(seed)
		run(b, code)
		longest = max(longest, len(chainAt(splitSums(code), 1).links))
		code, want := randomCode(seed)
		for i := range code {
			run(b, code[i:i+1])
		}
		if b.Close(); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the program differs from its instructions one by one", seed)
		}
	}
	if longest < 4 {
		t.Errorf("the longest chain had %d links, which tests little", longest)
	}
}
