package run_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/export"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/nn"
)

type leaky struct{ slope float64 }

func (l leaky) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return nn.LeakyReLU{Slope: l.slope}.Build(b, x)
}

func TestUnexportedOptionsTellRunsApart(t *testing.T) {
	c := inFolder(t, plain())
	c.Model = nn.Sequential{nn.Dense{Out: 12}, leaky{0.9}, nn.Dense{}}
	train(t, c)
	opened := must(gengap.Opener{Known: []any{leaky{0.1}, leaky{0.9}}}.Open(t.Context(), c.Dir))
	if got := opened.Config.Model.(nn.Sequential)[1]; got != (leaky{0.9}) {
		t.Errorf("the layer came back as %v", got)
	}
	_, err := gengap.Opener{Known: []any{leaky{}}}.Open(t.Context(), c.Dir)
	wantError(t, err, gengap.ErrInput, "leaky", "unexported")

	c.Model = nn.Sequential{nn.Dense{Out: 12}, leaky{0.1}, nn.Dense{}}
	_, err = gengap.Train(t.Context(), c)
	wantError(t, err, gengap.ErrInput, "slope is 0.9 there and 0.1 here")
}

func TestOptionsBehindAPointerTellRunsApart(t *testing.T) {
	c := inFolder(t, plain())
	train(t, c, &hooks.Until{Level: 1})
	_, err := gengap.Train(t.Context(), c, &hooks.Until{})
	wantError(t, err, gengap.ErrInput, "level is 1 there")
	_, hs, err := gengap.Opener{Known: []any{&hooks.Until{}}}.Settings(t.Context(), c.Dir)
	check(t, err)
	same(t, "hooks", hs, []hooks.Hook{&hooks.Until{Level: 1}})
}

func TestStartingWeightsTellRunsApart(t *testing.T) {
	c := inFolder(t, plain())
	c.Init.File = filepath.Join(t.TempDir(), "start.safetensors")
	res := train(t, plain())
	write := func(what string) { must(export.Write(t.Context(), res, export.Request{What: what, Path: c.Init.File})) }
	write("init")
	want := train(t, c)
	check(t, os.Remove(c.Init.File))
	sameRun(t, train(t, c), want)
	write("weights")
	_, err := gengap.Train(t.Context(), c)
	wantError(t, err, gengap.ErrInput, "starting weights")
}

func TestAResultWritesOnlyToItsOwnRun(t *testing.T) {
	c := inFolder(t, plain())
	first := train(t, c)
	want := first.Values()
	check(t, os.RemoveAll(c.Dir))
	for range 2 { // with no run there, and with another
		_, err := first.Measure(t.Context(), calls{})
		wantError(t, err, gengap.ErrInput, "no longer holds")
		same(t, "values", first.Values(), want)
		c.Seed = 1
		train(t, c)
	}
}

func TestDamageAfterTheEndIsReported(t *testing.T) {
	c := inFolder(t, plain())
	res, log := train(t, c), filepath.Join(c.Dir, "log.msgpack")
	size := must(os.Stat(log)).Size()
	must(res.Measure(t.Context(), topology.NeuralPersistence{}))
	content := must(os.ReadFile(log))
	content[size+40] ^= 1
	check(t, os.WriteFile(log, content, 0o666))

	opened := must(gengap.Open(t.Context(), c.Dir))
	if len(opened.Notes) != 1 || !strings.Contains(opened.Notes[0], "cannot be read") {
		t.Errorf("notes: %q", opened.Notes)
	}
	must(opened.Measure(t.Context(), calls{}))
	same(t, "what was set aside", must(os.ReadFile(must(filepath.Glob(filepath.Join(c.Dir, "*.damaged")))[0])), content[size:])
}

func TestARefusedWindowLeavesTheOthersInMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	c := plain()
	c.Steps, c.Memory = 400, 4e6
	train(t, c, hooks.Measure(hooks.EverySteps(10), span{Size: 5}), hooks.Func(hooks.EverySteps(200), func(ctx context.Context, e hooks.Event) error {
		_, err := e.Distances(ctx, measures.Window{Size: 200})
		wantError(t, err, gengap.ErrInput, "budget")
		same(t, "files", must(filepath.Glob("*")), []string{})
		return nil
	}))
}
