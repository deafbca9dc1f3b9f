package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func readAndParse(t *testing.T, content string) (*Run, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.toml")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	values, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(values, Extras{})
}

func TestAFileSaysWhatFlagsSay(t *testing.T) {
	const file = `# Für später
target = "größe"
lr = 1e-3
steps = 1_000_000
epochs = 2e6
flip = true
eval-every = 50
until = "train_error=0"
noise = [
  "gaussian:sigma=0.1", # and
  'stable:alpha=1.5,sigma=0.2',
]
`
	want := understand(parse(t, `target=größe lr=0.001 steps=1000000 epochs=2000000 flip=true eval-every=50 until=train_error=0
		noise=gaussian:sigma=0.1 noise=stable:alpha=1.5,sigma=0.2`))
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			content, err := e.NewEncoder().String(strings.ReplaceAll(file, "\n", ending))
			if err != nil {
				t.Fatal(err)
			}
			r, err := readAndParse(t, content)
			if err != nil {
				t.Fatalf("%v, %q: %v", e, ending, err)
			}
			if diff := cmp.Diff(want, understand(r)); diff != "" {
				t.Errorf("%v, %q (-want +got):\n%s", e, ending, diff)
			}
		}
	}
}

func TestMistakesInAFileHaveTheirLine(t *testing.T) {
	for last, want := range map[string]string{
		"weight_decay = 0.1": `unknown key "weight_decay" (did you mean "weight-decay"?)`,
		"epochs = 0":         `epochs = "0": it must be a whole number`,
		"momentum = 0.9":     "momentum is only for --optim",
		"lr = [0.1, 0.2]":    "lr takes one value",
		"[grid]\nlr = [1]":   `"grid" is a table`,
		"out = 2024-01-02":   "out takes text in quotes",
		"optim = 'sgd'":      "already defined",
		"lr =\u00a01":        "no-break space",
		"model = mlp":        "lines are like",
		`data = "C:\data"`:   "single quotes",
		"data = “digits”":    "straight quotes",
	} {
		_, err := readAndParse(t, "\ufeffoptim = 'adam'\r\n\r\n"+last)
		wantInputError(t, last, err, "run.toml, line 3: ")
		wantInputError(t, last, err, want)
	}
}
