package doctor

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// A new op of the CPU back end has to get a case, and so a kernel for the GPU.
func TestEveryOpHasACase(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../cpu/cpu.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	covered, found := map[string]bool{"backend.Stock": true}, 0 // stock ops run on the CPU
	for _, c := range newMaker().cases() {
		covered[fmt.Sprintf("%T", c.op(nil, nil))] = true
	}
	for node := range ast.Preorder(file) {
		if clause, ok := node.(*ast.CaseClause); ok {
			op, shared := clause.List[0].(*ast.SelectorExpr)
			if !shared { // the CPU's own parts of an op
				continue
			}
			if found++; !covered[fmt.Sprint(op.X, ".", op.Sel)] {
				t.Errorf("%v.%v has no case", op.X, op.Sel)
			}
		}
	}
	if found != len(covered) {
		t.Errorf("the CPU has %d ops, and the cases have %d", found, len(covered))
	}
}

// A faulty device is a CPU that adds up one term too few, and has no distances.
type faulty struct{ network.Device }

func (faulty) Memory() int64                                                  { return 0 }
func (faulty) Gram(context.Context, []float64, backend.Vectors) error         { return nil }
func (faulty) AbsoluteSums(context.Context, []float64, backend.Vectors) error { return nil }

func (f faulty) Compile(code []network.Instruction) (backend.Program, error) {
	if sum, ok := code[0].Op.(ops.Sum); ok && sum.Outer == 1 {
		sum.N--
		code[0].Op = sum
	}
	return f.Device.Compile(code)
}

func TestAFaultyDeviceIsCaught(t *testing.T) {
	_, err := Compare(t.Context(), faulty{cpu.New[float32](1)}, 1)
	if err == nil || !strings.Contains(err.Error(), "in sum of rows; Euclidean distances; mean absolute distances; do not") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsNotANumberDiffers(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(1)} {
		if d := difference([]float64{1, x}, []float64{1, 2}); d != 1 {
			t.Errorf("%v differs from 2 by %v", x, d)
		}
	}
}
