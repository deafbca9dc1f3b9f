package trajectory

import (
	"context"
	"math"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

// formulaView has gradients from a formula: row r has tan(r² + k²)·(1 + k mod 5) in
// coordinate k, or exactly 0 if k is a multiple of 13.
type formulaView struct{ fakeview.View }

func (v formulaView) Setup() measures.Setup       { return measures.Setup{Data: v.Data, Params: 150} }
func (formulaView) Optimizer() measures.Optimizer { return measures.Optimizer{Batch: 4} }

func (v formulaView) Sample(n measures.Count) measures.Rows {
	rows := measures.Rows{From: v.Data.Train()}
	for i := range n.Of(rows.From.Len()) {
		rows.Index = append(rows.Index, i)
	}
	return rows
}

func (formulaView) LossGradient(_ context.Context, rows measures.Rows, dst []float32) error {
	for k := range dst {
		sum := 0.0
		for _, r := range rows.Index {
			sum += math.Tan(float64(r*r+k*k)) * float64((1+k%5)*min(k%13, 1))
		}
		dst[k] = float32(sum / float64(rows.Len()))
	}
	return nil
}

// The figures are those of alpha_estimator in github.com/umutsimsekli/sgd_tail_index, given the
// same gradients by the loop of its eval function.
func TestThePublishedTailIndexIsTheAuthors(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 102})
	if err != nil {
		t.Fatal(err)
	}
	for m, want := range map[TailIndex]float64{
		{Samples: 16}:                    0.6547740, // the last batch has two rows
		{Samples: 16, Batch: 3, Rows: 9}: 0.6638722,
		{Samples: 16, PublishedRows: 40}: 0.6001831,
	} {
		got := fakeview.Take(t, m, formulaView{fakeview.View{Data: set}})["tail_index/published"]
		if !testutil.Near(got.Number, want, 1e-5) {
			t.Errorf("%+v gives %+v, want %v", m, got, want)
		}
	}
	if got := fakeview.Take(t, TailIndex{Samples: 16, PublishedRows: 4}, formulaView{fakeview.View{Data: set}}); got["tail_index/published"].Undefined == "" {
		t.Errorf("one minibatch has noise: %+v", got)
	}
}
