package run_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/nn"
)

// drawnRows are so many rows of three features, with coin-flip labels.
func drawnRows(seed uint64, rows int, feature func(*rand.Rand) float64) (s data.Slices) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range rows {
		s.TrainX = append(s.TrainX, float32(feature(r)), float32(feature(r)), float32(feature(r)))
		s.TrainLabels = append(s.TrainLabels, r.IntN(2))
	}
	return s
}

func fewValues(r *rand.Rand) float64 { return float64(r.IntN(2)) }

func briefRun(s data.Slices, o data.Options, from string) gengap.Config {
	return gengap.Config{Data: must(data.FromSlices(s, o)), Model: nn.Dense{}, Steps: 2, Init: gengap.Init{File: from}}
}

func modelFileOf(t *testing.T, p *gengap.Predictor) string {
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := errors.Join(p.Save(&file), os.WriteFile(path, file.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func trainedFile(t *testing.T, c gengap.Config) string {
	return modelFileOf(t, must(must(gengap.Train(t.Context(), c)).Predictor()))
}

// sharedRows compares every row with every other.
func sharedRows(a, b *data.Rows) (n int) {
	var x, y [3]float32
	for i := range a.Len() {
		for j := range b.Len() {
			a.Input(i, x[:])
			if b.Input(j, y[:]); x == y {
				n++
			}
		}
	}
	return n
}

func TestWeightsAreNotTestedOnTheirTrainingRows(t *testing.T) {
	all := drawnRows(1, 100, (*rand.Rand).NormFloat64)
	file := trainedFile(t, briefRun(all, data.Options{}, ""))
	trained := must(data.FromSlices(all, data.Options{Unscaled: true})).Train()
	tail := data.Slices{TrainX: all.TrainX[3*30:], TrainLabels: all.TrainLabels[30:]}
	for name, c := range map[string]struct {
		rows data.Slices
		data.Options
		refused bool
	}{
		"the same split":               {all, data.Options{}, false},
		"a subset with other labels":   {all, data.Options{TrainRows: 20, TestRows: 5, LabelNoise: 0.5}, false},
		"fewer test rows":              {all, data.Options{TestShare: 0.1}, false},
		"new rows":                     {drawnRows(2, 100, (*rand.Rand).NormFloat64), data.Options{Seed: 1}, false},
		"another seed":                 {all, data.Options{Seed: 1}, true},
		"more test rows":               {all, data.Options{TestShare: 0.21}, true},
		"validation rows":              {all, data.Options{Validation: 0.25}, true},
		"some of them, as another set": {tail, data.Options{}, true},
	} {
		config := briefRun(c.rows, c.Options, file)
		config.Dir = filepath.Join(t.TempDir(), "run")
		_, unsound := gengap.Check(config)
		_, untrained := gengap.Train(t.Context(), config)
		_, unimported := gengap.Import(t.Context(), gengap.Config{Data: config.Data, Model: nn.Dense{}}, gengap.Trained{Weights: file})
		c.Unscaled = true
		raw := must(data.FromSlices(c.rows, c.Options))
		want := fmt.Sprintf("at least %d of the ", sharedRows(trained, raw.Test())+sharedRows(trained, raw.Validation()))
		for _, err := range []error{unsound, untrained, unimported} {
			if c.refused != (err != nil) || c.refused && (!errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %v; refused should be %v, with %q", name, err, c.refused, want)
			}
		}
		if _, err := os.Stat(config.Dir); c.refused && err == nil {
			t.Errorf("%s: the refused run made its folder", name)
		}
	}
}

func TestWeightsWithoutARecordOfRowsAreNoted(t *testing.T) {
	rows := drawnRows(1, 50, (*rand.Rand).NormFloat64)
	ours := trainedFile(t, briefRun(rows, data.Options{}, ""))
	foreign := filepath.Join(t.TempDir(), "foreign.safetensors")
	must(0, os.WriteFile(foreign, bytes.Replace(must(os.ReadFile(ours)), []byte("gengap_rows"), []byte("another_key"), 1), 0o666))
	for file, want := range map[string]bool{"": false, ours: false, foreign: true} {
		notes := must(gengap.Train(t.Context(), briefRun(rows, data.Options{}, file))).Notes
		if strings.Contains(strings.Join(notes, " "), "does not say which rows") != want {
			t.Errorf("from %q, the notes are %q", file, notes)
		}
	}
}

func TestSeenRowsLastThroughFineTunings(t *testing.T) {
	first, second := drawnRows(1, 50, (*rand.Rand).NormFloat64), drawnRows(2, 50, (*rand.Rand).NormFloat64)
	start := trainedFile(t, briefRun(first, data.Options{Seed: 7}, ""))
	tuning := briefRun(second, data.Options{}, start)
	files := map[string]string{"in memory": trainedFile(t, tuning)}
	imported := must(gengap.Import(t.Context(), tuning, gengap.Trained{Weights: start}))
	files["imported"] = modelFileOf(t, must(imported.Predictor()))
	tuning.Dir = t.TempDir()
	must(gengap.Train(t.Context(), tuning))
	must(0, os.Remove(start))
	files["stored"] = modelFileOf(t, must(gengap.Opener{Data: tuning.Data}.Predictor(tuning.Dir)))
	for name, file := range files {
		file = modelFileOf(t, must(gengap.LoadPredictor(bytes.NewReader(must(os.ReadFile(file))))))
		for i, c := range []gengap.Config{
			briefRun(first, data.Options{Seed: 7}, file), briefRun(first, data.Options{}, file),
			briefRun(second, data.Options{}, file), briefRun(second, data.Options{Seed: 7}, file),
		} {
			if _, err := gengap.Check(c); (err != nil) != (i%2 == 1) {
				t.Errorf("%s, case %d: got %v", name, i, err)
			}
		}
	}
}

// Three binary features give eight rows in all, so every test row equals some training row.
func TestRowsThatRepeatByNatureAreToldApart(t *testing.T) {
	all := drawnRows(1, 400, fewValues)
	file := trainedFile(t, briefRun(all, data.Options{}, ""))
	for name, c := range map[string]gengap.Config{
		"the same split":   briefRun(all, data.Options{}, file),
		"a subset":         briefRun(all, data.Options{TrainRows: 4}, file),
		"a smaller sample": briefRun(drawnRows(2, 40, fewValues), data.Options{}, file),
	} {
		if _, err := gengap.Check(c); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := gengap.Check(briefRun(all, data.Options{Seed: 1}, file)); err == nil || !strings.Contains(err.Error(), "(--data-seed 0)") {
		t.Errorf("another split gave %v", err)
	}
}

// line has the rows y = 2000 + 10x + miss, for x from 0 to 19, with a miss of +1 and −1 in turn. Half are test rows.
func line() (s data.Slices) {
	for i := range 20 {
		x, y := float32(i), float32(2000+10*i+1-2*(i%2))
		if i < 10 {
			s.TrainX, s.TrainY = append(s.TrainX, x), append(s.TrainY, y)
		} else {
			s.TestX, s.TestY = append(s.TestX, x), append(s.TestY, y)
		}
	}
	return s
}

// lineFile holds one weight and one bias, under PyTorch's names.
func lineFile(t *testing.T, weight, bias float64) string {
	header := `{"weight":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]},"bias":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}}`
	content := append([]byte{byte(len(header)), 0, 0, 0, 0, 0, 0, 0}, header...)
	for _, x := range []float64{weight, bias} {
		bits := math.Float32bits(float32(x))
		content = append(content, byte(bits), byte(bits>>8), byte(bits>>16), byte(bits>>24))
	}
	path := filepath.Join(t.TempDir(), "line.safetensors")
	must(0, os.WriteFile(path, content, 0o666))
	return path
}

func TestAnImportTakesTheTargetsThatItWasTrainedOn(t *testing.T) {
	// The training rows' x has mean 4.5 and variance 8.25; their y has mean 2045 and variance 825 + 1 − 10.
	xSpread, ySpread := math.Sqrt(8.25), math.Sqrt(816)
	for name, c := range map[string]struct {
		file       string
		loss, rmse float64
	}{
		"as the source has them": {lineFile(t, 10*xSpread, 2045), 1, 1},
		"standardised by":        {lineFile(t, 10*xSpread/ySpread, 0), 1 / 816.0, 1},
	} {
		res := must(gengap.Import(t.Context(), gengap.Config{Data: must(data.FromSlices(line(), data.Options{})), Model: nn.Dense{}}, gengap.Trained{Weights: c.file}))
		if loss := res.Value("test_loss").Number; !testutil.Near(loss/c.loss, 1, 1e-3) || !strings.Contains(strings.Join(res.Notes, " "), name) {
			t.Errorf("%s: the test loss is %v, want %v; notes: %q", name, loss, c.loss, res.Notes)
		}
		p := must(res.Predictor())
		all := must(p.Predict(t.Context(), must(p.Encoder().TestRows(res.Config.Data))))
		if !testutil.Near(all.RMSE.Number, c.rmse, 1e-3) || !testutil.Near(all.R2.Number, 1-1/816.0, 1e-5) {
			t.Errorf("%s: the RMSE is %v and R² %v", name, all.RMSE, all.R2)
		}
		if note, scaled := all.Values[0].Note, c.loss != 1; strings.Contains(note, "units of 28.5657") != scaled {
			t.Errorf("%s: the loss's note is %q", name, note)
		}
	}
	nothing := must(gengap.Import(t.Context(), gengap.Config{Data: must(data.FromSlices(line(), data.Options{})), Model: nn.Dense{}}, gengap.Trained{Weights: lineFile(t, 0, 0)}))
	if loss := nothing.Value("train_loss").Number; !testutil.Near(loss/(2045*2045+816), 1, 1e-5) {
		t.Errorf("a network that answers 0 has the loss %v", loss)
	}
}
