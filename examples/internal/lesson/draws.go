package lesson

import (
	"context"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
)

// Classified is like Data, but requires a classification set with test rows. o.TestRows is an upper limit: a set with
// fewer test rows keeps them all.
func (l *Lesson) Classified(ctx context.Context, o data.Options) (*data.Set, error) {
	most := o.TestRows
	o.TestRows = 0
	set, err := l.Data(ctx, o)
	switch {
	case err != nil:
		return nil, err
	case set.Classes() < 2 || set.Test().Len() == 0:
		return nil, fault.Inputf("this example needs classes and test rows, and %s has %d classes and %d test rows", set.Name(), set.Classes(), set.Test().Len())
	case most == 0 || set.Test().Len() <= most:
		return set, nil
	}
	o = set.Recipe().Options
	o.TestRows = most
	return set.With(o)
}

// Redraw splits a set again with another data seed. rows is the number of training rows, or 0 to keep that number, and
// labelNoise is the fraction of their labels that is drawn at random.
func Redraw(set *data.Set, seed, rows int, labelNoise float64) (*data.Set, error) {
	o := set.Recipe().Options
	o.Seed, o.LabelNoise = uint64(seed), labelNoise
	if rows > 0 {
		o.TrainRows = rows
	}
	return set.With(o)
}
