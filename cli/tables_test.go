package cli

import (
	"fmt"
	"strings"
	"testing"
)

// awkwardTable is a table that needs each of awkwardFlags.
func awkwardTable(rows int) string {
	text := "Runs:of mine\nlr:gap:cost:size\n"
	for i := range rows {
		size := fmt.Sprintf("%d.%03d", 1+i%3, 7*i)
		if i == 2 {
			size = "-"
		}
		text += fmt.Sprintf("%d:0,%d:$%d:%s\n", 1+i%4, 10+i*i%17, i, size)
	}
	return text
}

const awkwardFlags = " --separator : --lines 2- --decimal comma --missing - --drop cost"

func TestEveryCommandReadsATableByTheSameFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "t.txt", awkwardTable(20))
	write(t, "test.txt", awkwardTable(6))
	const chosen = " --target gap --test-data test.txt" + awkwardFlags
	for _, command := range []string{
		"data t.txt" + chosen, "train --data t.txt --steps 4 --measure none --out run" + chosen, "predict run test.txt" + awkwardFlags,
		"analyze t.txt --resamples 99" + awkwardFlags, "cloud t.txt --drop size --measure persistence" + awkwardFlags,
	} {
		got := succeed(t, command)
		wantText(t, got.stdout+got.stderr, "separated by \":\"", "Line 2 is taken for the header", "Left out by --drop")
		call(t.Context(), command+" --separator commas").wantFailure(t, statusBadInput, "--separator commas: it must be tab")
	}
	if f := decode[facts](t, succeed(t, "data t.txt --json"+chosen)); f.Train != 20 || f.Test != 6 || f.Features != 2 {
		t.Errorf("got %+v", f)
	}
	succeed(t, "resume run")
	succeed(t, "measure run --measure path_norm")
	if own, given := succeed(t, "predict run").stdout, succeed(t, "predict run test.txt"+awkwardFlags).stdout; own != given || strings.Count(own, "\n") != 7 {
		t.Errorf("the run's test rows give\n%s\nand their file\n%s", own, given)
	}

	write(t, "s.toml", `data = "t.txt"
test-data = "test.txt"
target = "gap"
separator = ":"
lines = "2-"
decimal = "comma"
missing = ["-", "NA"]
steps = 2
measure = ["none"]
[grid]
drop = ["cost", "cost,size"]
`)
	succeed(t, "sweep s.toml --out sweep")
	t.Chdir("sweep")
	succeed(t, "measure . --measure path_norm")
}

func TestPricesAreLearntWithNoFlagsAndPredictedAsPrices(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "area,price\n"
	for i := range 500 {
		text += fmt.Sprintf("%d,%d\n", 50+i%200, 100_001+2000*(i%200))
	}
	write(t, "houses.csv", text)
	wantText(t, succeed(t, "train --data houses.csv --measure none --out run").stderr, "The targets are standardised")
	for _, shown := range []string{succeed(t, "resume run --json").stdout, contentOf(t, "run/report.html")} {
		wantText(t, shown, "take the targets in units of 11") // their standard deviation is about 115,000
	}
	write(t, "new.csv", "area,price\n150,300001\n")
	var predicted float64
	got := succeed(t, "predict run new.csv")
	if _, err := fmt.Sscanf(got.stdout, "row,prediction,target\n1,%g,300001\n", &predicted); err != nil || !(predicted >= 297_000 && predicted <= 303_000) {
		t.Errorf("got %s", got.stdout)
	}
	wantText(t, got.stderr, "in the source's units")

	succeed(t, "export run weights w.safetensors")
	const again = "import --json --data houses.csv --data-seed 0 --standardise --model mlp:64,64 --weights w.safetensors --out "
	trained := *decode[outcome](t, succeed(t, "resume run --json")).Values["test_loss"]
	same := *decode[outcome](t, succeed(t, again+"same")).Values["test_loss"]
	if raw := *decode[outcome](t, succeed(t, again+"raw --target-unit 1")).Values["test_loss"]; same != trained || !(raw >= 1e10) {
		t.Errorf("the loss was %v, and imported is %v, or %v with the targets as they are", trained, same, raw)
	}
}
