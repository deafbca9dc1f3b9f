package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings"
)

// wantRepeatable trains a run's printed command, and compares the weights.
func wantRepeatable(t *testing.T, dir string) {
	t.Helper()
	header, err := store.Folder(dir).Header()
	if err != nil {
		t.Fatal(err)
	}
	values, err := settings.Command(header, settings.Extras{})
	if err != nil {
		t.Fatal(err)
	}
	call := "train --out " + dir + "-again"
	for _, argument := range values.Arguments() {
		call += " " + strings.Join(argument, " ")
	}
	succeed(t, call)
	if exported(t, dir, "weights", ".safetensors") != exported(t, dir+"-again", "weights", ".safetensors") {
		t.Errorf("%s gives other weights than those of %s", call, dir)
	}
}

func TestResumeLengthensARun(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, strings.Replace(longRun, "--steps 60", "--epochs 8", 1)+"short", ownExtras...)
	wantText(t, call(t.Context(), "resume short --epochs 7", ownExtras...).must(t, 2).stderr, "cannot be lengthened to 49")
	succeed(t, "resume short --steps 60", ownExtras...)
	succeed(t, longRun+"whole", ownExtras...)
	if exported(t, "short", "metrics", ".csv", ownExtras...) != exported(t, "whole", "metrics", ".csv", ownExtras...) {
		t.Error("its values are not those of a run that was as long from the start")
	}

	succeed(t, "train --train-rows 64 --model mlp:4 --measure none --epochs 2 --warm-up 1 --schedule cosine:floor=0.1 --out cosine")
	if got := decode[outcome](t, succeed(t, "resume cosine --epochs 5 --json")); got.Steps != 10 {
		t.Errorf("it has taken %d steps", got.Steps)
	}
	wantRepeatable(t, "cosine")
	succeed(t, "report cosine/shorter/4-steps")
}

func TestRunsOfEveryFormatAreLengthened(t *testing.T) {
	for format := 1; format <= store.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			inStored(t, format)
			before := decode[outcome](t, succeed(t, "resume regression --json"))
			if got := decode[outcome](t, succeed(t, fmt.Sprint("resume regression --json --steps ", before.Steps+5))); got.Steps != before.Steps+5 {
				t.Errorf("it has taken %d steps, and had %d", got.Steps, before.Steps)
			}
			kept := decode[outcome](t, succeed(t, fmt.Sprintf("resume regression/shorter/%d-steps --json", before.Steps)))
			wantStoredValues(t, "the shorter run", kept.keyed, before.keyed)
			succeed(t, "report regression")
		})
	}
}
