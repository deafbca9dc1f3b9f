// Own-hook writes a hook in both ways. A function records the size of each minibatch's gradient.
// A type with state counts the training rows that are learnt and forgotten from one epoch to
// the next, after Toneva et al. 2019.
//
//	go run ./examples/own-hook
package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
)

func main() { lesson.Main(run) }

// gradientNorm needs no state, so hooks.Func can make a hook of it.
func gradientNorm(_ context.Context, e hooks.Event) error {
	squares := 0.0
	for _, g := range measures.Flatten(e.Batch().Gradients()) {
		squares += float64(g) * float64(g)
	}
	e.Record(measures.Value{Key: "gradient_norm", Number: math.Sqrt(squares)})
	return nil
}

// forgetting counts the rows that have turned right, and those that have turned wrong.
type forgetting struct{}

// Plan is called before step 1. It says when the hook is due, or refuses the run.
func (forgetting) Plan(s measures.Setup) (hooks.Plan, error) {
	if s.Data.Classes() == 0 {
		return hooks.Plan{}, errors.New("only a class can be forgotten, and this is regression")
	}
	return hooks.Plan{When: hooks.EveryEpochs(1)}, nil
}

// On keeps what it remembers in the event, and not in a field, so that a resumed run has it too.
func (forgetting) On(ctx context.Context, e hooks.Event) error {
	rows := e.Sample(measures.All)
	known := make([]bool, rows.Len())
	if err := e.LoadState(&known); err != nil {
		return err
	}
	outputs, err := e.Outputs(ctx, rows)
	if err != nil {
		return err
	}
	learnt, forgotten := measures.Value{Key: "learnt"}, measures.Value{Key: "forgotten"}
	for i, scores := range slices.Collect(slices.Chunk(outputs.Float32s(), e.Setup().Data.Classes())) {
		right := slices.Index(scores, slices.Max(scores)) == rows.From.Label(rows.At(i))
		switch {
		case right && !known[i]:
			learnt.Number++
		case !right && known[i]:
			forgotten.Number++
		}
		known[i] = right
	}
	e.Record(learnt, forgotten)
	return e.SaveState(known)
}

func run(ctx context.Context, l *lesson.Lesson) (*gengap.Result, error) {
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 10_000, 500)})
	if err != nil {
		return nil, err
	}
	res, err := gengap.Train(ctx, gengap.Config{Data: set, Epochs: lesson.Size(l, 30, 10)},
		forgetting{},
		hooks.Func(hooks.EverySteps(5), gradientNorm),
	)
	if err != nil {
		return nil, err
	}

	l.Say("epoch  learnt  forgotten")
	learnt, forgotten := lesson.History(res, "learnt", 0).Y, lesson.History(res, "forgotten", 0).Y
	for i := range learnt {
		l.Say("%5d  %6.0f  %9.0f", i+1, learnt[i], forgotten[i])
	}
	l.SayValues(res, "train_error", "test_error", "gradient_norm")

	return res, l.Draw(
		lesson.Histories("own-hook", "The training rows that turned right and wrong in each epoch.",
			figure.Axis{Label: "rows", Log: true}, res, "learnt", "forgotten"),
		lesson.Histories("own-hook-gradient", "The gradient of every fifth minibatch.",
			figure.Axis{Label: "norm", Log: true}, res, "gradient_norm"),
	)
}
