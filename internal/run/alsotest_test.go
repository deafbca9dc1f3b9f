package run_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
)

// recordsOf returns the cells of some rows: two measurements, a category, a class and an amount.
func recordsOf(seed uint64, rows int) (records [][]string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range rows {
		a, b := random.NormFloat64(), 50+10*random.NormFloat64()
		records = append(records, []string{
			fmt.Sprint(a), fmt.Sprint(b), []string{"red", "green"}[random.IntN(2)], map[bool]string{true: "up", false: "down"}[a+random.NormFloat64() > 0], fmt.Sprint(3*a + b),
		})
	}
	return records
}

// fileOf writes records as a table, with its columns in reverse if asked.
func fileOf(t *testing.T, records [][]string, reversed bool) string {
	t.Helper()
	var text strings.Builder
	for _, cells := range slices.Concat([][]string{{"a", "b", "colour", "kind", "amount"}}, records) {
		if cells = slices.Clone(cells); reversed {
			slices.Reverse(cells)
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFurtherTestRowsScoreAsTheyWouldAsTheTestRows(t *testing.T) {
	source, other := fileOf(t, recordsOf(1, 80), false), fileOf(t, recordsOf(2, 40), true)
	for target, keys := range map[string][]string{"kind": {"test_loss", "test_error"}, "amount": {"test_loss", "test_rmse", "test_r2"}} {
		c := gengap.Config{Data: must(data.Load(t.Context(), source, data.Options{Target: target, TestData: other})), Epochs: 3, Threads: 1, Dir: t.TempDir()}
		without := train(t, c)
		c.AlsoTest = []data.AlsoTest{{Name: "other", Source: other}}
		train(t, c) // the same run, which has finished
		later := must(gengap.Open(t.Context(), c.Dir))
		same(t, "what is stored", later.Config.AlsoTest, c.AlsoTest)
		c.Dir = ""
		during := train(t, c)
		same(t, "weights", bitsOf(t, during), bitsOf(t, without))
		for _, key := range keys {
			same(t, key, defined(t, during, key+"/other"), defined(t, during, key))
			same(t, key+" later", later.Value(key+"/other"), during.Value(key+"/other"))
		}
		same(t, "evaluations", len(slices.DeleteFunc(during.History(), func(r gengap.Record) bool { return r.Key != "test_loss/other" })), 3)
	}
}

func TestFurtherTestRowsThatAreNotNewOrNotKnown(t *testing.T) {
	trained, fresh := recordsOf(1, 80), recordsOf(2, 40)
	source := fileOf(t, trained, false)
	c := gengap.Config{Data: must(data.Load(t.Context(), source, data.Options{Target: "kind", TestData: fileOf(t, fresh, false)})), Epochs: 3, Threads: 1, Dir: t.TempDir()}
	res := train(t, c)
	score := func(res *gengap.Result, records [][]string) error {
		_, err := res.AlsoTest(t.Context(), data.AlsoTest{Name: "x", Source: fileOf(t, records, false)})
		return err
	}
	for _, records := range [][][]string{trained, trained[:20], slices.Concat(fresh, trained)} {
		wantError(t, score(res, records), gengap.ErrInput, "training rows themselves")
	}
	if err := score(res, slices.Concat(fresh, trained[:5])); err != nil || !strings.Contains(fmt.Sprint(must(gengap.Open(t.Context(), c.Dir)).Notes), "5 of the 45 rows") {
		t.Errorf("%v; notes %q", err, res.Notes)
	}

	strangers := recordsOf(3, 10)
	for i, cells := range strangers {
		cells[3] = []string{"sideways", ""}[i%2]
	}
	if err := score(res, slices.Concat(fresh, strangers)); err != nil || res.Value("test_loss/x").Undefined == "" {
		t.Errorf("%v; the loss is %v", err, res.Value("test_loss/x"))
	}
	same(t, "the error", float32(defined(t, res, "test_error/x")), float32((40*defined(t, res, "test_error")+5)/45))

	tuned := gengap.Config{Data: must(data.Load(t.Context(), fileOf(t, recordsOf(4, 60), false), data.Options{Target: "kind"})), Epochs: 1, Threads: 1, Dir: t.TempDir()}
	tuned.Init.File = c.Dir
	wantError(t, score(train(t, tuned), trained[:20]), gengap.ErrInput, "at least 20 of the 20")
	tuned.Dir, tuned.AlsoTest = "", []data.AlsoTest{{Name: "x", Source: source}}
	_, err := gengap.Train(t.Context(), tuned, hooks.Measure(hooks.AtEnd()))
	wantError(t, err, gengap.ErrInput, "at least 80 of the 80")
}

func TestFurtherTestRowsFromMemory(t *testing.T) {
	c := gengap.Config{Epochs: 2, Threads: 1}
	x, labels := []float32{1, 9, 2, 7, 3, 8, 4, 1}, []int{0, 1, 1, 0}
	c.Data = must(data.FromSlices(data.Slices{TrainX: []float32{0, 1, 5, 3, 8, 2, 6, 6}, TrainLabels: labels, TestX: x, TestLabels: labels}, data.Options{}))
	c.AlsoTest = []data.AlsoTest{{Name: "same", Set: must(data.FromSlices(data.Slices{TrainX: x, TrainLabels: labels}, data.Options{}))}}
	res := train(t, c)
	same(t, "the loss", defined(t, res, "test_loss/same"), defined(t, res, "test_loss"))
}
