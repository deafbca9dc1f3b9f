package given

import (
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
)

// Inputs say how a network's rows were made of a source's.
type Inputs struct {
	// TrainedOn numbers the training rows from 0, in the source's order. If the source
	// has no test rows of its own, all the others are its test rows.
	TrainedOn []int
	// Mean and Deviation take x to (x − mean)/deviation, in float32 as torchvision does.
	// Each is empty, or has one number, or one for each channel.
	Mean, Deviation []float64
}

// Normalises reports whether there is a mean or a deviation.
func (in Inputs) Normalises() bool { return len(in.Mean)+len(in.Deviation) > 0 }

// Apply returns the rows that the network was trained and tested on. A standardised set is standardised
// anew, by the rows that were trained on.
func (in Inputs) Apply(set *data.Set) (*data.Set, error) {
	if !in.Normalises() && len(in.TrainedOn) == 0 {
		return set, nil
	}
	o := set.Recipe().Options
	unscaled := o.Unscaled
	o.Unscaled = true
	raw, err := set.With(o)
	if err != nil {
		return nil, err
	}
	if err := in.check(raw, unscaled); err != nil {
		return nil, err
	}
	train, test := rowsOf(raw.Train()), rowsOf(raw.Test())
	if len(in.TrainedOn) > 0 {
		if train, test, err = in.choose(raw); err != nil {
			return nil, err
		}
	}
	s := data.Slices{Name: set.Name(), Shape: set.Shape(), Mean: in.Mean, Deviation: in.Deviation, From: raw}
	if in.Normalises() {
		s.Name += " (normalised)"
	}
	s.TrainX, s.TrainLabels, s.TrainY = copyOf(raw, train)
	s.TestX, s.TestLabels, s.TestY = copyOf(raw, test)
	anew := data.Options{Unscaled: unscaled, Version: o.Version}
	if o.TargetUnit != 0 && set.Classes() == 0 {
		anew.TargetUnit = 1 // the rows are in that unit already
	}
	return data.FromSlices(s, anew)
}

func (in Inputs) check(raw *data.Set, unscaled bool) error {
	o, channels := raw.Recipe().Options, raw.Shape()[0]
	switch {
	case o.LabelNoise > 0 || o.Validation > 0 || o.Reserved > 0:
		return fault.Inputf("a mean, a deviation and a list of rows are for data with no label noise, validation rows or reserved rows")
	case raw.Unseen() < raw.Train().Len() || (len(in.TrainedOn) > 0 && raw.Skipped() > 0):
		return fault.Inputf("%s has text or missing cells, so it does not hold the numbers that the network saw; "+
			"save those as train_x, train_y, test_x and test_y in a .safetensors file", raw.Name())
	case len(in.TrainedOn) > 0 && o.TrainRows+o.TestRows > 0:
		return fault.Inputf("give either the rows that were trained on, or the size of a seeded subset")
	case in.Normalises() && !unscaled:
		return fault.Inputf("a mean and a deviation are for data that is not standardised")
	case (len(in.Mean) > 1 && len(in.Mean) != channels) || (len(in.Deviation) > 1 && len(in.Deviation) != channels):
		return fault.Inputf("give one mean and one deviation, or one for each channel or feature of %s, which has %d", raw.Name(), channels)
	case slices.ContainsFunc(in.Mean, func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat32) }),
		slices.ContainsFunc(in.Deviation, func(x float64) bool { return !(float32(x) > 0 && x <= math.MaxFloat32) }):
		return fault.Inputf("each mean must be finite, and each deviation positive and finite")
	}
	return nil
}

type row struct {
	from *data.Rows
	at   int
}

func rowsOf(from *data.Rows) []row {
	rows := make([]row, from.Len())
	for i := range rows {
		rows[i] = row{from, i}
	}
	return rows
}

func (in Inputs) choose(set *data.Set) (train, test []row, err error) {
	pool := rowsOf(set.Train())
	if !set.HasOwnTestRows() {
		pool = unsplit(set)
	}
	for _, number := range in.TrainedOn {
		switch {
		case number < 0 || number >= len(pool):
			return nil, nil, fault.Inputf("%s has no row %d to train on; its rows are 0 to %d", set.Name(), number, len(pool)-1)
		case pool[number].from == nil:
			return nil, nil, fault.Inputf("row %d is listed twice among those trained on", number)
		}
		train = append(train, pool[number])
		pool[number] = row{}
	}
	if set.HasOwnTestRows() {
		return train, rowsOf(set.Test()), nil
	}
	test = slices.DeleteFunc(pool, func(r row) bool { return r.from == nil })
	if len(test) == 0 {
		return nil, nil, fault.Inputf("every row of %s was trained on, which leaves none to test on", set.Name())
	}
	return train, test, nil
}

// unsplit returns a set's rows in the source's order.
func unsplit(set *data.Set) []row {
	rows := make([]row, set.Train().Len()+set.Test().Len())
	for _, r := range slices.Concat(rowsOf(set.Train()), rowsOf(set.Test())) {
		rows[r.from.SourceRow(r.at)] = r
	}
	return rows
}

func copyOf(set *data.Set, rows []row) (x []float32, labels []int, y []float32) {
	features, target := set.Features(), make([]float32, set.Outputs())
	x = make([]float32, len(rows)*features)
	for i, r := range rows {
		r.from.Input(r.at, x[i*features:][:features])
		if set.Classes() > 0 {
			labels = append(labels, r.from.Label(r.at))
		} else {
			r.from.Target(r.at, target)
			y = append(y, target...)
		}
	}
	return x, labels, y
}
