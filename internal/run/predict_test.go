package run_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/weights/modelfile"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

func saved(res *gengap.Result) []byte {
	var file bytes.Buffer
	must(0, must(res.Predictor()).Save(&file))
	return file.Bytes()
}

// rawTestRows returns the pixels of a set of digits' test rows, from 0 to 16.
func rawTestRows(set *data.Set) (rows [][]float64) {
	o := set.Recipe().Options
	o.Unscaled, o.Pixels = true, ""
	test, row := digits(o).Test(), make([]float32, 64)
	for i := range test.Len() {
		test.Input(i, row)
		rows = append(rows, nil)
		for _, x := range row {
			rows[i] = append(rows[i], 16*float64(x))
		}
	}
	return rows
}

func errorOf(predictions []gengap.Prediction, rows *data.Rows) float64 {
	wrong := 0
	for i, p := range predictions {
		if p.Index != rows.Label(i) {
			wrong++
		}
	}
	return float64(wrong) / float64(rows.Len())
}

func TestManyGoroutinesReproduceTheTestErrorAtAnyBatchSize(t *testing.T) {
	c := small()
	c.Data, c.Steps = digits(data.Options{TrainRows: 70, Pixels: data.ShuffledPixels, Seed: 2}), 20
	c.Model = nn.Sequential{nn.Conv{Out: 3, Size: 3}, nn.BatchNorm{}, stockTanh{}, models.MLP(9).With(models.Options{Dropout: 0.2})}
	res := train(t, c)
	p, rows := must(gengap.LoadPredictor(bytes.NewReader(saved(res)), stockTanh{})), rawTestRows(c.Data)
	batches := []int{1, 2, 3, 16, 17, 128, 129, 359}
	got := make([][]gengap.Prediction, len(batches))
	var group sync.WaitGroup
	for i, batch := range batches {
		group.Go(func() {
			for some := range slices.Chunk(rows, batch) {
				got[i] = append(got[i], must(p.Numbers(t.Context(), some...)).Rows...)
			}
		})
	}
	group.Wait()
	for i := range batches {
		same(t, "the error", errorOf(got[i], c.Data.Test()), defined(t, res, "test_error"))
		if !slices.EqualFunc(got[i], got[0], func(a, b gengap.Prediction) bool { return slices.Equal(a.Outputs, b.Outputs) }) {
			t.Errorf("batches of %d give other outputs than single rows", batches[i])
		}
	}
	loss := 0.0
	for i, one := range got[0] {
		loss -= math.Log(one.Probabilities[c.Data.Test().Label(i)]) / float64(len(rows))
	}
	if want := defined(t, res, "test_loss"); !testutil.Near(loss, want, 1e-6) {
		t.Errorf("the probabilities give a loss of %v, and the run %v", loss, want)
	}
}

func TestAFolderAndAFileGiveTheRunsTestValues(t *testing.T) {
	few := data.Options{TrainRows: 32, TestRows: 20}
	binaryDigits := few
	binaryDigits.Binary = "5-9"
	for name, c := range map[string]gengap.Config{
		"hinge":     {Data: digits(binaryDigits), Model: models.Linear(), Loss: nn.Hinge{}},
		"sequences": {Data: must(data.Load(t.Context(), "lti:length=6,rows=100", few)), Model: nn.Sequential{nn.Unroll{}, nn.StepDense{Out: 2}, nn.LRU{States: 3}, nn.StepMean{}, nn.Dense{}}},
	} {
		c.Steps, c.Threads, c.Dir = 3, 1, t.TempDir()
		res := train(t, c)
		for _, p := range []*gengap.Predictor{must(gengap.Opener{}.Predictor(c.Dir)), must(gengap.LoadPredictor(bytes.NewReader(saved(res))))} {
			all := must(p.Predict(t.Context(), must(p.Encoder().Read(t.Context(), data.ReadOptions{}, c.Data.Recipe().Source))))
			same(t, name, []any{all.Labelled, len(all.Values), all.Rows[0].Probabilities}, []any{20, 1 + min(c.Data.Classes(), 1), []float64{}})
			for _, v := range all.Values {
				same(t, name+" "+v.Key, v.Number, defined(t, res, "test_"+v.Key))
			}
		}
	}
}

func TestAnImportKeepsItsPreprocessing(t *testing.T) {
	weights := filepath.Join(t.TempDir(), "weights.safetensors")
	must(0, os.WriteFile(weights, bytes.Replace(saved(train(t, plain())), []byte("gengap_rows"), []byte("anothe_rows"), 1), 0o666)) // as of PyTorch
	trainedOn := make([]int, 1790)
	for i := range trainedOn {
		trainedOn[i] = i + 7
	}
	for unscaled, trained := range map[bool]gengap.Trained{
		true: {Weights: weights, Mean: []float64{0.3}, Deviation: []float64{0.37}}, false: {Weights: weights, TrainedOn: trainedOn},
	} {
		c := gengap.Config{Data: digits(data.Options{Unscaled: unscaled}), Model: plain().Model, Dir: t.TempDir()}
		res := must(gengap.Import(t.Context(), c, trained))
		p, test := must(gengap.Opener{}.Predictor(c.Dir)), res.Config.Data.Test()
		rows := must(p.Encoder().Numbers(rawTestRows(c.Data)...))
		if !unscaled { // the test rows are the source's first
			rows = must(p.Encoder().Read(t.Context(), data.ReadOptions{}, "digits"))
		}
		got, want := make([]float32, 64), make([]float32, 64)
		for i := range test.Len() {
			rows.Input(i, got)
			if test.Input(i, want); !slices.Equal(got, want) {
				t.Fatalf("row %d is encoded as %v, and the run has %v", i, got, want)
			}
		}
		same(t, "the error", errorOf(must(p.Predict(t.Context(), rows)).Rows[:test.Len()], test), defined(t, res, "test_error"))
	}
}

func TestLabelsThatAreMissingOrUnknownAndOverflow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	must(0, os.WriteFile(path, []byte("x,class\n"+strings.Repeat("0.001,a\n0.002,b\n", 10)), 0o666))
	p := must(train(t, gengap.Config{Data: must(data.Load(t.Context(), path, data.Options{})), Model: models.Linear(), Steps: 200}).Predictor())
	unscaled := must(data.Load(t.Context(), path, data.Options{Unscaled: true})) // so that no input is clipped
	steep := must(train(t, gengap.Config{Data: unscaled, Model: models.Linear(), Init: gengap.Init{Scale: 1000}, Frozen: true, Steps: 1}).Predictor())
	must(0, os.WriteFile(path, []byte("x,class\n0.001,a\n0.001,b\n0.002,\n0.002,c\n"), 0o666))
	all := must(p.Predict(t.Context(), must(p.Encoder().Read(t.Context(), data.ReadOptions{}, path))))
	same(t, "values", all.Values, []measures.Value{
		{Key: "error", Number: 2.0 / 3, Kind: measures.Plain},
		{Key: "loss", Number: math.NaN(), Kind: measures.Plain, Undefined: "some labels are none of the model's classes"},
	})
	_, err := steep.Numbers(t.Context(), []float64{0}, []float64{1e38})
	wantError(t, err, gengap.ErrInput, "overflow on row 2")
	_, err = p.Predict(t.Context(), must(data.Digits().Encoder().Numbers()))
	wantError(t, err, gengap.ErrInput, "this predictor's Encoder")
	same(t, "no rows", len(must(p.Numbers(t.Context())).Rows), 0)
}

func TestADamagedModelFileIsRefused(t *testing.T) {
	c := plain()
	c.Model, c.Steps = models.MLP(2), 1
	file := saved(train(t, c))
	property.Check(t, func(t *rapid.T) {
		changed, at := slices.Clone(file), rapid.IntRange(0, len(file)-1).Draw(t, "place")
		changed[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		for _, bad := range [][]byte{changed, file[:at], append(slices.Clone(file), 0)} {
			if _, err := gengap.LoadPredictor(bytes.NewReader(bad)); err == nil {
				t.Fatal("it was loaded")
			}
		}
	})

	rewritten := func(change func(f *modelfile.File)) io.Reader {
		f, again := must(modelfile.Read(bytes.NewReader(file))), new(bytes.Buffer)
		change(&f)
		must(0, f.Write(again))
		return again
	}
	model := func(f *modelfile.File) map[string]any { return f.Settings.(map[string]any)["model"].(map[string]any) }
	header := `{"__metadata__":{"gengap_format":"1"},"w":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`
	for words, r := range map[string]io.Reader{
		"not a model file":       strings.NewReader("x,y\n1,2\n3,4\n"),
		"use a newer one":        bytes.NewReader(bytes.Replace(file, []byte(`"gengap_format":"2"`), []byte(`"gengap_format":"9"`), 1)),
		"but tensors alone":      bytes.NewReader(bytes.Replace(file, []byte("gengap_format"), []byte("anothe_format"), 1)),
		"promises 4000000000":    bytes.NewReader(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)),
		"do not fit the model":   rewritten(func(f *modelfile.File) { model(f)["widths"] = []any{10_000_000} }),
		"main.Mine is not known": rewritten(func(f *modelfile.File) { model(f)["@type"] = "main.Mine" }),
		"names no model":         rewritten(func(f *modelfile.File) { f.Settings = nil }),
		"not finite":             rewritten(func(f *modelfile.File) { copy(f.Tensors[0].Data, "\x00\x00\xc0\x7f") }),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := gengap.LoadPredictor(r)
		runtime.ReadMemStats(&after)
		if wantError(t, err, gengap.ErrInput, words); after.TotalAlloc-before.TotalAlloc > 20e6 {
			t.Errorf("%s: %d bytes were allocated first", words, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestAProgramThatPredictsLinksLittle(t *testing.T) {
	listing := string(must(exec.Command("go", "list", "-deps", "github.com/gengap/gengap").Output()))
	for name, want := range map[string]bool{"internal/network/inference": true, "cobra": false, "purego": false, "gonum.org/v1/plot": false} {
		if strings.Contains(listing, name) != want {
			t.Errorf("links %s: %v", name, !want)
		}
	}
}

func BenchmarkPredictingOneRow(b *testing.B) {
	p := must(must(gengap.Train(b.Context(), gengap.Config{Data: data.Digits(), Steps: 1})).Predictor())
	row := rawTestRows(data.Digits())[0]
	for b.Loop() {
		must(p.Numbers(b.Context(), row))
	}
}
