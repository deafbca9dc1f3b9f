// Own-table goes from a CSV file to a prediction for a new row. The table may have text, missing
// cells and identifiers, and its target may be a class or a number. Without --data, the example
// makes up a table of flats and their rents.
//
//	go run ./examples/own-table
//	go run ./examples/own-table --data penguins.csv --target species --row island=Dream,body_mass_g=3750
package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() {
	row := flag.String("row", "", "the new row, as `COLUMN=VALUE,…`; a column that is left out counts as missing")
	lesson.Main(func(ctx context.Context, l *lesson.Lesson) (outcome, error) { return run(ctx, l, *row) })
}

type outcome struct {
	*gengap.Result
	gengap.Prediction
}

func run(ctx context.Context, l *lesson.Lesson, cells string) (o outcome, err error) {
	if l.Source == "" {
		if l.Source, err = writeFlats(l.Dir); err != nil {
			return o, err
		}
		if cells == "" {
			cells = "area=70,district=centre,floor=3"
		}
	}
	set, err := l.Data(ctx, data.Options{Validation: 0.2})
	if err != nil {
		return o, err
	}
	row, err := newRow(set, cells)
	if err != nil {
		return o, err
	}
	l.Say("%s\n%s", l.Source, strings.Join(set.Notes(), "\n")) // how it was understood, with every guess

	// The validation rows decide when to stop, so that the test rows still give a fair score.
	o.Result, err = gengap.Train(ctx, gengap.Config{
		Data: set, Model: models.MLP(32, 32), Optimizer: optim.Adam{LR: 0.003}, Steps: lesson.Size(l, 50_000, 3000),
	}, hooks.Patience{Key: "validation_loss", Checks: 30})
	if err != nil {
		return o, err
	}
	l.Say("It took %d steps, and kept the weights of step %d.", o.Steps, o.Step)

	// A predictor encodes and scales a raw row just as the training rows were.
	predictor, err := o.Predictor()
	if err != nil {
		return o, err
	}
	answer, err := predictor.Rows(ctx, row)
	if err != nil {
		return o, err
	}
	for _, note := range answer.Notes {
		l.Say("%s", note)
	}
	o.Prediction = answer.Rows[0]
	if set.Classes() > 0 {
		l.Say("For the row {%s} it predicts %s, with probability %.2f.", cells, o.Class, o.Probabilities[o.Index])
		l.Say("It is wrong on %.1f%% of the test rows, and always answering the commonest class on %.1f%%.",
			100*o.Value("test_error").Number, 100*o.Value("baseline_error").Number)
	} else {
		l.Say("For the row {%s} it predicts %.4g.", cells, o.Outputs[0])
		// Losses are of the standardised targets. The RMSE is in the table's own units, as predictions are.
		l.Say("On the test rows its RMSE is %.3g, and that of always answering the mean is %.3g. R² is %.3f.",
			o.Value("test_rmse").Number, o.Value("baseline_rmse").Number, o.Value("test_r2").Number)
	}

	f := lesson.Histories("own-table", "The losses after each epoch.", figure.Axis{Label: "loss", Log: true}, o.Result, "train_loss", "validation_loss")
	f.Marks = append(f.Marks, figure.Rule{Style: figure.Style{Label: "kept", Color: figure.Muted}, At: float64(o.Step), Vertical: true})
	return o, l.Draw(f)
}

// newRow reads cells such as "area=70,floor=3". The other columns get nil, a missing cell.
func newRow(set *data.Set, cells string) (map[string]any, error) {
	columns, row := set.Encoder().Columns(), map[string]any{}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%w: this example needs a table, and %s is none", gengap.ErrInput, set.Name())
	}
	for _, column := range columns {
		row[column] = nil
	}
	for _, cell := range strings.FieldsFunc(cells, func(r rune) bool { return r == ',' }) {
		column, value, ok := strings.Cut(cell, "=")
		column = strings.TrimSpace(column)
		if !ok || !slices.Contains(columns, column) {
			return nil, fmt.Errorf("%w: --row has %q, and takes COLUMN=VALUE for the columns %q", gengap.ErrInput, cell, columns)
		}
		row[column] = value
	}
	return row, nil
}
