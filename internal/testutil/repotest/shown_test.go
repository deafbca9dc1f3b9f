package repotest

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeInMarkdown = regexp.MustCompile("(?s)```go\n.*?```|`[^`\n]+`")
	exportedWord   = regexp.MustCompile(`(\w+\.)?\b([A-Z]\w*)`)
	qualifiedName  = regexp.MustCompile(`[\w/]+\.[A-Z]\w*`)
	comment        = regexp.MustCompile(`(?m)//.*$`)
)

// manualCode returns the Go code that users are shown: that in the manual's pages, and the examples.
func manualCode(t *testing.T) (code string) {
	for _, name := range repositoryFiles(t, "") {
		forMaintainers := name == "docs/architecture.md" || name == "docs/contributing.md"
		page := name == "README.md" || strings.HasPrefix(name, "docs/") && path.Ext(name) == ".md" && !forMaintainers
		example := strings.HasPrefix(name, "examples/") && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") ||
			strings.Contains(path.Base(name), "example") && strings.HasSuffix(name, "_test.go")
		switch {
		case page:
			code += strings.Join(codeInMarkdown.FindAllString(read(t, name), -1), "\n")
		case example && !strings.HasPrefix(name, "internal/"):
			code += comment.ReplaceAllString(read(t, name), "")
		}
	}
	return code
}

// shownOf returns the lines of a listing that some code shows. A name of a package is shown if the code has it
// with that package's name, or alone between backticks, or if a shown line needs its type. A field or a
// method is shown if its type is, and the code has its name. What has an internal type is of no use to users.
func shownOf(lines []string, code string) []string {
	words, qualified := map[string]bool{}, map[string]bool{}
	for _, match := range exportedWord.FindAllStringSubmatch(code, -1) {
		words[match[2]], qualified[match[0]] = true, true
	}
	needed, kept := map[string]bool{}, map[string]bool{}
	for grown := true; grown; {
		grown = false
		for _, line := range lines {
			name, rest, _ := strings.Cut(line, " ")
			parts := strings.Split(path.Base(name), ".")
			owner := strings.TrimSuffix(name, "."+parts[len(parts)-1])
			shown := len(parts) == 3 && needed[owner] && words[parts[2]] ||
				len(parts) == 2 && (needed[name] || qualified[path.Base(name)] || strings.Contains(code, "`"+parts[1]+"`"))
			if shown && !kept[line] && !strings.Contains(rest, "internal/") {
				kept[line], needed[name], grown = true, true, true
				for _, used := range qualifiedName.FindAllString(rest, -1) {
					needed[used] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !kept[line] })
}

func TestOnlyWhatIsShownIsPromised(t *testing.T) {
	shown := []string{"a/p.Load func() *a/p.Set", "a/p.Set type struct", "a/p.Set.Rows method func() int", "a/p.Named type int"}
	hidden := []string{"a/p.Set.Hash method func() string", "a/p.Other type struct", "a/p.Other.Rows field int", "q.Load func()"}
	if got := shownOf(slices.Concat(hidden, shown), "p.Load().Rows() `Named`"); !slices.Equal(got, shown) {
		t.Errorf("got %q", got)
	}
}
