package cli

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

const briefCertify = "certify --train-rows 300 --model mlp:8 --steps 150 --batch 32 --passes 5 "

func TestCertifyAndCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	made := decode[outcome](t, succeed(t, briefCertify+"--binary 0 --tried-priors 3 --out run --json"))
	if c := *made.Values["certificate"]; !(c <= 0.5 && c >= *made.Values["test_error"]) || made.Kinds["certificate"] != measures.Certificate ||
		*made.Values["certificate/rows"] != 300 || *made.Values["certificate/draws"] != 1500 || made.Values["test_set_bound"] == nil {
		t.Errorf("got %+v", made)
	}
	// A tenth of the digits are zeros, so a limit between that and one half is no better than guessing.
	if baseline := *made.Values["baseline_error"]; !(0.07 < baseline && baseline < 0.13 && baseline < *made.Values["certificate"]) {
		t.Errorf("guessing has an error of %v", baseline)
	}
	if !cmp.Equal(made.Vacuous, map[string]bool{"certificate": true, "test_set_bound": true}) || made.Bounds["certificate"] != "error" {
		t.Errorf("got %v and %v", made.Vacuous, made.Bounds)
	}
	if diff := cmp.Diff(made.Values, decode[outcome](t, succeed(t, "certify --check run --threads 1 --json")).Values); diff != "" {
		t.Errorf("(-made +checked):\n%s", diff)
	}
	wantText(t, succeed(t, "certify --check run --sample-seed 1").stdout,
		"Checked the certificate of mlp:8 on digits", "saw no data", "test-set bound", "commonest class", "3 tried", "With probability 0.965,")
	wantText(t, succeed(t, "certify --epochs 0 --passes 1").stdout, "That is vacuous")

	content, _ := os.ReadFile("run/certificate.json")
	write(t, "run/certificate.json", strings.Replace(string(content), `"certificate": 0.`, `"certificate": 0.0`, 1))
	r := call(t.Context(), "certify --check run")
	if wantText(t, r.stderr, "not borne out"); r.status != statusFailed || r.stdout != "" {
		t.Errorf("a forged certificate gave status %d and %q", r.status, r.stdout)
	}
}

func TestCertifyWithALearntPriorAndDataThatMoves(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "pets.csv", "size,coat,label\n"+strings.Repeat("1.5,short,cat\n9.5,long,dog\nNA,long,dog\n", 30))
	made := succeed(t, "certify --data pets.csv --prior-share 0.5 --prior-optim adam --prior-lr 0.05 --prior-until train_error=0 "+
		"--dropout 0.1 --epochs 2 --passes 20 --out run")
	wantText(t, made.stdout, "with a prior learnt on 36 rows", "36 that the prior never saw")
	if err := os.Rename("pets.csv", "moved.csv"); err != nil {
		t.Fatal(err)
	}
	call(t.Context(), "certify --check run").wantFailure(t, statusBadInput, "say where with --data")
	wantText(t, succeed(t, "certify --check run --data moved.csv").stdout, "only if the stored prior really never saw")
	wantText(t, succeed(t, "certify --check run --data moved.csv").stderr, "taken as stored")
	succeed(t, "certify --check run --data moved.csv --relearn")
	write(t, "other.csv", "size,coat,label\n"+strings.Repeat("1.5,short,cat\n8.5,long,dog\nNA,long,dog\n", 30))
	wantText(t, call(t.Context(), "certify --check run --data other.csv").stderr, "the data differ")
}

// The class is told by a column of grams and one of text, so a prior that has seen no rows has little to go by.
func TestATablesDefaultsGiveAUsefulCertificate(t *testing.T) {
	testutil.SkipIfShort(t)
	t.Chdir(t.TempDir())
	rows, random := "grams,island,length,kind\n", rand.New(rand.NewPCG(1, 2))
	for i := range 360 {
		rows += fmt.Sprintf("%.0f,%s,%.2f,%s\n", 4000+200*random.NormFloat64()+float64(i%3/2*1500),
			[]string{"north", "south", "south"}[i%3], 40+random.NormFloat64(), []string{"a", "b", "c"}[i%3])
	}
	write(t, "birds.csv", rows)
	got := decode[outcome](t, succeed(t, "certify --data birds.csv --passes 100 --json"))
	if !(*got.Values["certificate"] <= 0.1) || *got.Values["certificate/rows"] != 144 || got.Vacuous["certificate"] {
		t.Errorf("%v rows give %v", *got.Values["certificate/rows"], *got.Values["certificate"])
	}
	wantText(t, succeed(t, "certify --data birds.csv --prior-share 0 --steps 1 --passes 1").stdout, "saw no data")
}

// impatient is cancelled once a file exists.
type impatient struct {
	context.Context
	path string
}

func (c impatient) Err() error {
	if _, err := os.Stat(c.path); err == nil {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedCertifyResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	want := decode[outcome](t, succeed(t, briefCertify+"--json"))
	r := call(impatient{t.Context(), "run/certificate.json"}, briefCertify+"--out run --json")
	if wantText(t, r.stderr, "gengap certify --resume run"); r.status != statusInterrupted || decode[outcome](t, r).Reason != hooks.Interrupted {
		t.Errorf("got %+v", r)
	}
	if diff := cmp.Diff(want.Values, decode[outcome](t, succeed(t, "certify --resume run --json")).Values); diff != "" {
		t.Errorf("(-straight +resumed):\n%s", diff)
	}
}

func TestMistakesInCertify(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "train --steps 1 --measure none --out trained")
	for flags, want := range map[string]string{
		"--prior-epochs 3": "needs --prior-share", "--dropout 0.5": "needs --prior-share", "--prior-share 1": "below 1",
		"--prior-share 0.5 --prior-lr x": "--prior-lr x", "--prior-share 0.5 --prior-nesterov": "--prior-nesterov needs a --prior-momentum",
		"--prior-share 0.5 --prior-patience 2": "--prior-patience", "--prior-share 0.5 --prior-until test_error=0": "void the test-set bound",
		"--prior-share 0.0001": "leaves the prior none", "--prior-sigma 0": "above 0, or fit", "--lr 0": "--lr 0", "--epochs 0 --steps 5": "not trained",
		"--delta 0.6 --sample-delta 0.6": "less than 1", "--binary 5-10": "no class", "--out trained": "holds another run",
		"--check trained": "not the folder of a certificate", "--check a --resume a": "cannot go with", "--relearn": "needs --check",
		"--device cuda:tf32":   "tf32 rounds",
		"--check a --passes 9": "--passes cannot change", "--resume a --sample-seed 1": "--sample-seed cannot change",
	} {
		r := call(t.Context(), "certify "+flags)
		if wantText(t, r.stderr, want); r.status != statusBadInput {
			t.Errorf("%s: status %d", flags, r.status)
		}
	}
}

func TestCertifysHelpHasEveryFlag(t *testing.T) {
	help := succeed(t, "certify --help").stdout
	for _, f := range settings.CertifyFlags(settings.Extras{}) {
		wantText(t, help, "--"+f.Name, f.Help)
	}
}
