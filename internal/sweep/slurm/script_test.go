package slurm

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// awkward has what a shell, sbatch's patterns and its reader of directives would each act on.
const awkward = "it's \"a\" $HOME `id` $(id) 100% %j %a \\ * ~ é\xff\r\nEND\n#SBATCH --hold\n"

func bash(t *testing.T, script string, env ...string) string {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS != "linux" {
		t.Skip("it needs Linux and bash")
	}
	cmd := exec.CommandContext(t.Context(), "bash")
	cmd.Stdin, cmd.Env = strings.NewReader(script), append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestBashReadsEveryWordBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", awkward, "a\n", "!", "{a,b}", "\x017"}
	for i := range 2000 {
		text := make([]byte, 1+random.IntN(6))
		for j := range text {
			if text[j] = byte(' ' + random.IntN(95)); i%2 == 0 {
				text[j] = byte(1 + random.IntN(255))
			}
		}
		texts = append(texts, string(text))
	}
	line := words(texts)
	if strings.ContainsAny(line, "\r\n") {
		t.Error("the words take more than a line")
	}
	got := strings.Split(bash(t, `printf '%s\0' `+line), "\x00")
	for i, text := range texts {
		if got[i] != text {
			t.Fatalf("%q, written %s, is read as %q", text, word(text), got[i])
		}
	}
}

func TestATaskGetsItsOwnRuns(t *testing.T) {
	bash(t, "")
	dir := filepath.Join(t.TempDir(), awkward)
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	w := Worker{Dir: dir, Command: []string{"bash", "-c", `printf '%s\0' "$PWD" "$@"`, "worker", awkward}}
	got := bash(t, Submission{Worker: w}.script(Array{Tasks: [][]string{{"a"}, {"b", "c d"}, {"e"}}}), "SLURM_ARRAY_TASK_ID=1")
	if want := []string{dir, awkward, "b", "c d", ""}; !slices.Equal(strings.Split(got, "\x00"), want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
