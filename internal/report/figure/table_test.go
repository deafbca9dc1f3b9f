package figure

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sampleTable() Table {
	best := Formatted(0.125, "12.5%")
	best.Strong = true
	return Table{
		Title: "Kendall’s τ", Caption: "- a_b & 50%", Columns: []string{"=1+1", "λ₁"},
		Rows: [][]Cell{
			{Text("<script>"), Number(-1.234567e-7)},
			{Text("[a|b] *c*\n--d"), best},
			{Text("a_b & 50%"), Undefined("too few <runs>")},
			{Text("-Größe 猫"), Number(math.Inf(1))},
		},
	}
}

func TestTableFormats(t *testing.T) {
	table := sampleTable()
	for want, write := range map[string]func(io.Writer) error{
		"'=1+1,λ₁\n<script>,-1.234567e-07\n\"[a|b] *c*\n--d\",0.125\na_b & 50%,\n'-Größe 猫,\n": table.WriteCSV,
		`**Kendall’s τ**

| =1+1 | λ₁ |
| --- | --: |
| &lt;script&gt; | -1.235e-07 |
| \[a\|b\] \*c\* --d | **12.5%** |
| a\_b &amp; 50% | –¹ |
| -Größe 猫 | –² |

\- a\_b &amp; 50%

¹ too few &lt;runs&gt;

² not a finite number
`: table.WriteMarkdown,
	} {
		if diff := cmp.Diff(want, written(t, write)); diff != "" {
			t.Error(diff)
		}
	}
	latex := written(t, table.WriteLaTeX)
	for _, want := range []string{
		`\begin{tabular}{lr}`,
		`=1+1 & $\lambda$\textsubscript{1} \\`,
		`\textless{}script\textgreater{} & $-$1.235$\times$10\textsuperscript{$-$7} \\`,
		`{}[a\textbar{}b] *c* -\kern0pt{}-d & \textbf{12.5\%} \\`,
		`a\_b \& 50\% & \textendash{}$^{1}$ \\`,
		`-Gr\"{o}\ss{}e [U+732B] &`,
	} {
		if !strings.Contains(latex, want) {
			t.Errorf("%s is not in\n%s", want, latex)
		}
	}
}

func TestRaggedTableIsRefused(t *testing.T) {
	table := Table{Columns: []string{"a", "b"}, Rows: [][]Cell{{{}}}}
	for _, write := range []func(io.Writer) error{table.WriteCSV, table.WriteMarkdown, table.WriteLaTeX} {
		if err := write(io.Discard); err == nil || !strings.Contains(err.Error(), "row 1") {
			t.Error(err)
		}
	}
}

func TestLaTeXCompiles(t *testing.T) {
	var characters []rune
	for r := range rune(0x2300) {
		if r < 0x180 || latexText[r] != "" || latexMath[r] != "" || strings.ContainsRune(superscripts+subscripts, r) {
			characters = append(characters, r)
		}
	}
	table := sampleTable()
	table.Caption = string(characters)
	for _, r := range characters {
		table.Rows = append(table.Rows, []Cell{Text(string(r)), {Text: string(r), Strong: true}})
	}
	table.Rows = append(table.Rows, []Cell{Text(`\input{x} $y$ #1`), Text("last")})
	folder := t.TempDir()
	source := filepath.Join(folder, "table.tex")
	document := "\\documentclass{article}\\begin{document}\n" + written(t, table.WriteLaTeX) + "\\end{document}\n"
	if err := os.WriteFile(source, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	filter(t, "", "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "-output-directory", folder, source)
	text := filter(t, "", "pdftotext", "-layout", filepath.Join(folder, "table.pdf"), "-")
	for _, want := range []string{"<script>", "=1+1", "b & 50%", "[a|b] *c* --d", `\input{x} $y$ #1`, "last"} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in\n%s", want, text)
		}
	}
}
