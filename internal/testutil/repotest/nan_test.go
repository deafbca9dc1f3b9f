package repotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

func TestNoComparisonLetsNaNPass(t *testing.T) {
	positions := token.NewFileSet()
	for _, name := range repositoryFiles(t, "_test.go") {
		for _, found := range blindComparisons(parse(t, positions, name, parser.SkipObjectResolution)) {
			t.Errorf("%s: %s is false for NaN; use testutil.Near, or write !(distance <= tolerance)",
				positions.Position(found.Pos()), types.ExprString(found))
		}
	}
}

// blindComparisons finds the comparisons of the form "distance > tolerance" that are not negated.
// A distance is an expression with a call of Abs or Distance, or a variable that an if statement
// sets to one.
func blindComparisons(tree ast.Node) (found []ast.Expr) {
	ast.PreorderStack(tree, nil, func(node ast.Node, parents []ast.Node) bool {
		comparison, ok := node.(*ast.BinaryExpr)
		if !ok || comparison.Op != token.GTR && comparison.Op != token.GEQ {
			return true
		}
		negated, greater := false, comparison.X
		for _, parent := range parents {
			switch parent := parent.(type) {
			case *ast.UnaryExpr:
				negated = negated != (parent.Op == token.NOT)
			case *ast.IfStmt:
				greater = valueOf(greater, parent.Init)
			}
		}
		if !negated && hasDistance(greater) {
			found = append(found, comparison)
		}
		return true
	})
	return found
}

// valueOf returns what a statement assigns to x, or else x.
func valueOf(x ast.Expr, statement ast.Stmt) ast.Expr {
	if assignment, ok := statement.(*ast.AssignStmt); ok && len(assignment.Lhs) == len(assignment.Rhs) {
		for i, variable := range assignment.Lhs {
			if types.ExprString(variable) == types.ExprString(x) {
				return assignment.Rhs[i]
			}
		}
	}
	return x
}

func hasDistance(x ast.Expr) (found bool) {
	ast.Inspect(x, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if ok && slices.Contains([]string{"math.Abs", "cmplx.Abs", "floats.Distance"}, types.ExprString(call.Fun)) {
			found = true
		}
		_, isFunction := node.(*ast.FuncLit)
		return !isFunction
	})
	return found
}

func TestABlindComparisonIsFound(t *testing.T) {
	for condition, want := range map[string]int{
		"math.Abs(a-b) > 1":                        1,
		"err != nil || math.Abs(a)/b >= 1":         1,
		"!(!(cmplx.Abs(a) > 1))":                   1,
		"miss := floats.Distance(a, b); miss > 1":  1,
		"miss := math.Abs(a - b); !(miss <= 1)":    0,
		"!(math.Abs(a-b) > 1)":                     0,
		"!testutil.Near(a, b, math.Abs(c)) || n>1": 0,
	} {
		function, err := parser.ParseExpr("func() { if " + condition + " {} }")
		if err != nil {
			t.Fatal(err)
		}
		if got := len(blindComparisons(function)); got != want {
			t.Errorf("found %d in %s, want %d", got, condition, want)
		}
	}
}
