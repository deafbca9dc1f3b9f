package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/export"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
)

func TestHelpHasEveryFlagAndExport(t *testing.T) {
	docs, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	help := succeed(t, "train --help").stdout
	for _, f := range settings.Flags(settings.Extras{}) {
		wantText(t, help, strings.TrimSpace("--"+f.Name+" "+f.Arg)+" "+f.Help)
	}
	help = succeed(t, "help export").stdout
	for _, k := range export.Kinds() {
		wantText(t, help, k.Name+" "+k.Summary)
		wantText(t, string(docs), "| `"+k.Name+"`")
	}
	for _, name := range []string{"train", "resume", "measure", "measures", "data", "export", "cloud"} {
		wantText(t, succeed(t, name+" -h").stdout, "Examples gengap "+name)
		wantText(t, succeed(t, "").stdout, " "+name+" ")
	}
}

func TestTheCatalogue(t *testing.T) {
	wantText(t, succeed(t, "measures", ownExtras...).stdout, "ph_dim the fractal dimension", "probe the step", "default ph_dim,")
	wantText(t, succeed(t, "measures ph_dim").stdout, "Formula α/(1 − m)", "Birdal", "window how many of the latest iterates")
	if e := decode[explanation](t, succeed(t, "measures probe --json", ownExtras...)); e.Options["offset"] != "added to the step" {
		t.Errorf("got %+v", e)
	}
}

func TestCompletions(t *testing.T) {
	for line, want := range map[string]string{
		"tr": "train", "train --mom": "--momentum", "train --model mi": "mine", "train --optim rms": "rmsprop",
		"measure run --measure pro": "probe", "measures ph": "ph_dim", "export run traj": "trajectory",
	} {
		if got := strings.Fields(succeed(t, "__complete "+line, ownExtras...).stdout); got[0] != want {
			t.Errorf("%s is completed as %q, want %s", line, got, want)
		}
	}
	wantText(t, succeed(t, "completion bash").stdout, "__start_gengap")
}

func TestFigures(t *testing.T) {
	for want, v := range map[string]measures.Value{
		"0": {}, "0.5000": {Number: 0.5}, "123457": {Number: 123456.7}, "-1.235e-07": {Number: -1.23456e-7}, "1.000e+12": {Number: 1e12},
		"5.06 ± 0.14": {Number: 5.0601, StdErr: 0.141}, "1235 ± 120": {Number: 1234.6, StdErr: 120},
		"2.000e-08 ± 3.0e-09": {Number: 2e-8, StdErr: 3e-9},
	} {
		if got := figure(gengap.Record{Value: v}); got != want {
			t.Errorf("%+v is written %q, want %q", v, got, want)
		}
	}
}

func TestProgressIsForATerminalOnly(t *testing.T) {
	var screen strings.Builder
	p := &progress{console: newConsole(&screen)}
	p.watch()(gengap.Progress{Phase: "training", Done: 5, Total: 10})
	p.watch()(gengap.Progress{Phase: "planning", Note: "It takes an age."})
	if screen.String() != "note: It takes an age.\n" {
		t.Errorf("a stream that is no terminal got %q", screen.String())
	}
	screen.Reset()
	p.console.terminal = true
	p.watch()(gengap.Progress{Phase: "training", Done: 5, Total: 10, Loss: 0.25})
	p.watch()(gengap.Progress{Phase: "measuring ph_dim"})
	p.clear()
	wantText(t, screen.String(), "training, step 5, loss 0.25", "measuring ph_dim")
	if text := screen.String(); strings.ContainsAny(text, "\x1b\n") || !strings.HasSuffix(text, " \r") {
		t.Errorf("without styles, the bar was drawn and cleared by %q", text)
	}
}
