package doctor

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// opKinds returns the name of each type that package ops can evaluate, and of each that the CPU can run.
func opKinds(t *testing.T) (kinds []string) {
	paths, _ := filepath.Glob("../ops/*.go")
	for _, path := range append(paths, "../cpu/ops.go") {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if f, ok := node.(*ast.FuncDecl); ok && f.Name.Name == "eval" {
				kinds = append(kinds, "ops."+types.ExprString(f.Recv.List[0].Type))
			}
			if clause, ok := node.(*ast.CaseClause); ok && file.Name.Name == "cpu" {
				for _, op := range clause.List {
					kinds = append(kinds, types.ExprString(op))
				}
			}
		}
	}
	return kinds
}

// Every case is run on the CPU and on a GPU. So an op or a function that either lacks fails a test.
func TestEveryOpAndFuncHasACase(t *testing.T) {
	covered := map[string]bool{}
	// A reshape has no instruction, and a stock op runs on the CPU.
	for _, op := range []any{ops.ReshapeOp{}, backend.Stock{}} {
		covered[fmt.Sprintf("%T", op)] = true
	}
	// These are reached only through an op of another name.
	funcs := []kernel.Func{kernel.Fill, kernel.Blend, kernel.Gate, kernel.Max, kernel.Mark, kernel.Route, kernel.MulAdd}
	for _, c := range newGenerator().cases() {
		op := c.op(nil, nil)
		covered[fmt.Sprintf("%T", op)] = true
		switch op := op.(type) {
		case ops.Unary:
			funcs = append(funcs, op.Func)
		case ops.Binary:
			funcs = append(funcs, op.Func)
		case backend.Update:
			funcs = append(funcs, op.Rule)
		}
	}
	kinds := slices.Compact(slices.Sorted(slices.Values(opKinds(t))))
	if want := slices.Sorted(maps.Keys(covered)); !slices.Equal(kinds, want) {
		t.Errorf("the ops (-) and their cases (+) differ:\n%s", cmp.Diff(kinds, want))
	}
	for _, f := range kernel.Funcs() {
		if !slices.Contains(funcs, f) {
			t.Errorf("the function %v has no case", f)
		}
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
	_, err := compare(t.Context(), faulty{cpu.New[float32](1)}, 1)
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
