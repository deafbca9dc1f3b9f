package run_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

// span is the distance between the ends of a window.
type span measures.Window

func (s span) Name() string { return fmt.Sprint("span", s.Size, s.Metric) }

func (s span) Plan(measures.Setup) (measures.Plan, error) {
	return measures.Plan{Windows: []measures.Window{measures.Window(s)}}, nil
}

func (s span) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	d, err := v.Distances(ctx, measures.Window(s))
	if err != nil {
		return nil, err
	}
	return []measures.Value{{Key: s.Name(), Number: d.At(0, s.Size-1)}}, nil
}

// randomRun mixes windows, stoppers and schedules.
func randomRun(r *rand.Rand) (c gengap.Config, hs []hooks.Hook) {
	when := func() hooks.Schedule {
		return hooks.Schedule{Start: r.IntN(3) == 0, Steps: 1 + r.IntN(9), Epochs: r.IntN(3)}
	}
	c = small()
	c.Steps, c.ThenSteps, c.Evaluate = 5+r.IntN(40), r.IntN(2)*r.IntN(12), when()
	c.Optimizer = optim.Adam{LR: 0.1 * r.Float64()}
	for _, h := range []hooks.Hook{
		hooks.Measure(when(), span{Size: 2 + r.IntN(6)}), hooks.Measure(hooks.AtEnd(), span{Size: 8 + r.IntN(6)}),
		hooks.Measure(hooks.AtEnd(), span{Size: 2 + r.IntN(12), Metric: measures.Loss, Rows: 10}), hooks.Measure(when(), calls{}),
		hooks.Patience{Checks: 1 + r.IntN(5), When: when()}, hooks.Until{Level: r.Float64(), When: when()},
		hooks.Plateau{Change: 0.1 * r.Float64(), When: when()},
	} {
		if r.IntN(2) == 0 {
			hs = append(hs, h)
		}
	}
	r.Shuffle(len(hs), func(i, j int) { hs[i], hs[j] = hs[j], hs[i] })
	return c, hs
}

func TestRandomRunsResumeToTheUnbrokenResult(t *testing.T) {
	for seed := range uint64(testutil.Size(20, 3)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			c, hs := randomRun(r)
			// A break is an interruption or a failure, at a step or at the end.
			run := func(at int, fail bool) (*gengap.Result, error) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				breaker := hooks.Func(hooks.Schedule{Start: true, Steps: 1, End: true}, func(_ context.Context, e hooks.Event) error {
					if e.Step() == at {
						if cancel(); fail {
							return errors.New("crash")
						}
					}
					return nil
				})
				return gengap.Train(ctx, c, append(hs[:len(hs):len(hs)], breaker)...)
			}
			want := must(run(-1, false))
			c = inFolder(t, c)
			for range 3 {
				c.CheckpointEvery, c.Threads, c.KeepTrajectory = r.IntN(2)*(3+r.IntN(9)), 1+r.IntN(2), r.IntN(3) == 0
				if _, err := run(r.IntN(want.Steps+1), r.IntN(2) == 0); err == nil || r.IntN(2) == 0 {
					check(t, os.Remove(filepath.Join(c.Dir, "end.msgpack"))) // as after a kill
				}
			}
			sameRun(t, must(run(-1, false)), want)
			sameRun(t, must(gengap.Open(t.Context(), c.Dir)), want)
		})
	}
}

func TestAResumeReplaysItsWindowOnce(t *testing.T) {
	c, h := inFolder(t, plain()), hooks.Measure(hooks.AtEnd(), span{Size: 40})
	breakAt(t, 50, false, c, h)
	var replays []int
	c.Progress = func(p gengap.Progress) {
		if p.Phase == "replaying" && p.Done == p.Total {
			replays = append(replays, p.Total)
		}
	}
	breakAt(t, 0, false, c, h)
	same(t, "steps replayed", replays, []int{50})
}
