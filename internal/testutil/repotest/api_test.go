package repotest

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

func TestPromisedGoAPI(t *testing.T) {
	var public []string
	for _, name := range slices.DeleteFunc(repositoryFiles(t, ".go"), isTest) {
		internal := slices.Contains(strings.Split(name, "/"), "internal")
		if !internal && parse(t, token.NewFileSet(), name, parser.PackageClauseOnly).Name.Name != "main" {
			public = append(public, "./"+path.Dir(name))
		}
	}
	var lines []string
	for _, p := range load(t, public) {
		lines = append(lines, listPackage(p)...)
	}
	testutil.WantListed(t, root+"/api/go.txt", lines, shownOf(lines, manualCode(t)))
}

// load reads what the compiler exports of some folders.
func load(t *testing.T, folders []string) (packages []*types.Package) {
	cmd := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}}\t{{.Export}}"}, folders...)...)
	cmd.Dir, cmd.Stderr = root, os.Stderr
	listing, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), "\t")
		open := func(string) (io.ReadCloser, error) { return os.Open(export) }
		p, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

// A lister writes one line for each thing that a program may rely on, so that what is
// harmless to add only adds lines.
type lister struct {
	of    *types.Package
	lines []string
}

func listPackage(p *types.Package) []string {
	l := &lister{of: p}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := p.Scope().Lookup(name).(type) {
		case *types.Const:
			l.add(name, "const %s = %s", l.text(o.Type()), o.Val().ExactString())
		case *types.Var:
			l.add(name, "var %s", l.text(o.Type()))
		case *types.Func:
			l.add(name, "%s%s", l.typeParams(o.Type()), l.text(o.Type()))
		case *types.TypeName:
			l.listType(name, o.Type())
		}
	}
	return l.lines
}

func (l *lister) add(name, format string, args ...any) {
	l.lines = append(l.lines, l.qualifier(l.of)+"."+name+" "+fmt.Sprintf(format, args...))
}

func (l *lister) listType(name string, t types.Type) {
	is := l.typeParams(t) + "type"
	if target := types.Unalias(t); target != t && !strings.Contains(target.String(), "/internal/") {
		l.add(name, "%s = %s", is, l.text(target))
		return
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		if l.add(name, "%s struct", is); types.Comparable(t) {
			l.add(name, "is comparable")
		}
		l.listFields(name, under)
	case *types.Interface:
		// Another method breaks the users' own implementations, if they can have any.
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name())
		}
		if slices.ContainsFunc(methods, func(name string) bool { return !token.IsExported(name) }) {
			methods = []string{"sealed"}
		}
		l.add(name, "%s interface {%s}", is, strings.Join(methods, ", "))
	default:
		l.add(name, "%s %s", is, l.text(under))
	}
	for receiver, t := range map[string]types.Type{"": t, "pointer ": types.NewPointer(t)} {
		for m := range types.NewMethodSet(t).Methods() {
			if m.Obj().Exported() && (receiver == "" || !hasMethod(t.(*types.Pointer).Elem(), m.Obj())) {
				l.add(name+"."+m.Obj().Name(), "%smethod %s", receiver, l.text(m.Type()))
			}
		}
	}
}

func hasMethod(t types.Type, m types.Object) bool {
	return types.NewMethodSet(t).Lookup(m.Pkg(), m.Name()) != nil
}

// listFields includes those of embedded structs.
func (l *lister) listFields(name string, s *types.Struct) {
	for f := range s.Fields() {
		if f.Exported() {
			l.add(name+"."+f.Name(), "field %s", l.text(f.Type()))
		}
		inner := f.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if embedded, ok := inner.Underlying().(*types.Struct); ok && f.Embedded() {
			l.listFields(name, embedded)
		}
	}
}

func (l *lister) typeParams(t types.Type) (text string) {
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		for p := range generic.TypeParams().TypeParams() {
			text += fmt.Sprintf("[%s %s] ", p, l.text(p.Constraint()))
		}
	}
	return text
}

func (l *lister) qualifier(p *types.Package) string {
	if rest, ours := strings.CutPrefix(p.Path(), module); ours {
		return cmp.Or(strings.TrimPrefix(rest, "/"), "gengap")
	}
	return p.Path()
}

func (l *lister) text(t types.Type) string { return types.TypeString(unnamed(t), l.qualifier) }

// unnamed leaves out the names of a function's parameters and results, which no caller sees.
func unnamed(t types.Type) types.Type {
	f, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	bare := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(f.Params()), bare(f.Results()), f.Variadic())
}

func TestWhichChangesBreakTheListing(t *testing.T) {
	list := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", "package p;"+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		p, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return listPackage(p)
	}
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int, f func(b int))", "func F(x int, g func(y int))", false},
		{"func F(a int)", "func F(a int64)", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{"const C = 1", "const C = 2", true},
		{"type T struct{ A, b int }", "type T struct{ A, C int }; func (T) M()", false},
		{"type T struct{ A int }", "type T struct{ A int; b []int }", true},
		{"type T struct{ *u }; type u struct{ A int }", "type T struct{ *u }; type u struct{}", true},
		{"type T int; func (T) M()", "type T int; func (*T) M()", true},
		{"type T int; func (*T) M()", "type T int", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M(); seal() }", "type I interface{ M(); N(); seal() }", false},
		{"type I interface{ M(); seal() }", "type I interface{ M(int); seal() }", true},
	} {
		after := list(c.after)
		gone := slices.DeleteFunc(list(c.before), func(line string) bool { return slices.Contains(after, line) })
		if (len(gone) > 0) != c.breaks {
			t.Errorf("from %q to %q, these lines go: %q", c.before, c.after, gone)
		}
	}
}
