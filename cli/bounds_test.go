package cli

import (
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

func TestTheTableSetsBoundsInOrder(t *testing.T) {
	run := wording.Run{Classes: 2, TestRows: 100}
	for _, v := range []measures.Value{
		{Key: "train_error", Number: 0.2}, {Key: "test_error", Number: 0.25}, {Key: "gap", Number: 0.05}, {Key: "baseline_error", Number: 0.5},
		{Key: "vc_bound", Number: 0.5, Kind: measures.Certificate},
		{Key: "certificate", Number: 0.400001, Kind: measures.Certificate, Of: measures.Randomised, Delta: 0.01},
		{Key: "test_set_bound", Undefined: "void", Kind: measures.Certificate},
		{Key: "margin_bound", Number: 1234.5, Kind: measures.BoundTerm, On: measures.OnError},
		{Key: "renamed", Number: 0.375, Kind: measures.BoundTerm, On: measures.OnError, Note: "from norms"},
		{Key: "tangent_sensitivity/run_max", Number: 24.5, Kind: measures.BoundTerm, On: measures.Factor},
		{Key: "stability", Number: 0.375, Kind: measures.BoundTerm},
		{Key: "ph_bound/loss", Number: 0.03125, Kind: measures.BoundTerm},
	} {
		run.Values = append(run.Values, gengap.Record{Value: store.Public(store.Logged(0, v, ""))})
	}
	var got strings.Builder
	summary{&console{w: &got, width: widest}, run}.ladders()
	for _, want := range []string{`
  → the test error     25.00%  measured
    renamed            37.50%  bound term   not proven
    certificate        40.01%  certificate  better than guessing
  → guessing           50.00%  the commonest class
    vc_bound           50.00%  certificate  VACUOUS
    margin_bound     123,450%  bound term   VACUOUS
    test_set_bound  undefined  certificate

    renamed         from norms
    certificate     for the randomised network, not the trained one; δ = 0.01
    test_set_bound  void
`, `
    ph_bound/loss   3.13%  bound term   not proven
  → the gap         5.00%  measured
  → guessing       30.00%  the commonest class, minus the training error
    stability      37.50%  bound term   VACUOUS
`} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("got:%s\nwant in it:%s", &got, want)
		}
	}
}

func TestRenamedBoundTermsKeepTheirTargets(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "text.csv", "colour,label\n"+strings.Repeat("red,a\nblue,b\n", 20))
	o := decode[outcome](t, succeed(t, "train --data text.csv --model linear --steps 5 --json "+
		"--measure compression_bound:as=code --measure stability:as=twin --measure margin_bound:as=wide"))
	for key, want := range map[string]measures.Target{"code": measures.OnError, "code/arora": measures.OnGap, "twin": measures.OnGap, "wide/pac_bayes": measures.OnError} {
		if o.Bounds[key] != want || o.Kinds[key] != measures.BoundTerm {
			t.Errorf("%s is a %s on the %s", key, o.Kinds[key], o.Bounds[key])
		}
	}
}

func TestPartsShareALineAndTheirRemarks(t *testing.T) {
	got := inLine([]gengap.Record{
		{Value: measures.Value{Key: "b/x", Number: 1}}, {Value: measures.Value{Key: "b/y", Undefined: "void"}},
		{Value: measures.Value{Key: "b/z", Number: 0.5, StdErr: 0.25}},
	})
	if want := "/x 1, /z 0.50 ± 0.25; /y undefined (void)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryBoundOfARunIsJudged(t *testing.T) {
	t.Chdir(t.TempDir())
	o := decode[outcome](t, succeed(t, "train --epochs 3 --out run --measure test_set_bound --measure vc_bound --measure stability:twins=1 --json"))
	if vacuous, ok := o.Vacuous["test_set_bound"]; !ok || vacuous || !o.Vacuous["vc_bound"] || len(o.Vacuous) != 3 {
		t.Errorf("vacuous is %v", o.Vacuous)
	}
	if o.Bounds["vc_bound"] != measures.OnError || o.Bounds["stability"] != measures.OnGap || len(o.Bounds) != 3 {
		t.Errorf("bounds is %v", o.Bounds)
	}
	wantText(t, succeed(t, "measure run --measure margin_bound").stdout,
		"→ guessing 90.00% at random among 10 classes vc_bound", "certificate better than guessing", "bound term VACUOUS", "missing: the share of the biases",
		"Parts of the bounds margin_bound /complexity")
	if text := succeed(t, "measure run --measure conformal").stdout; strings.Contains(text, "Bounds on") {
		t.Errorf("no bound was asked for, yet:\n%s", text)
	}

	write(t, "prices.csv", table)
	const regression = "train --data prices.csv --steps 5 --measure stability"
	if o := decode[outcome](t, succeed(t, regression+" --json")); len(o.Vacuous) > 0 || o.Bounds["stability"] != measures.OnGap {
		t.Errorf("regression gives %v and %v", o.Vacuous, o.Bounds)
	}
	if text := succeed(t, regression).stdout; !strings.Contains(text, "Bounds on the gap") || strings.Contains(text, "guessing") {
		t.Errorf("regression gives:\n%s", text)
	}
}
