package given

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// numbered returns rows whose input is their number, and whose label is its remainder by 3.
func numbered(from, to int) (x []float32, labels []int) {
	for i := from; i < to; i++ {
		x, labels = append(x, float32(i)), append(labels, i%3)
	}
	return x, labels
}

func numbersOf(t *testing.T, rows *data.Rows) (numbers []int) {
	t.Helper()
	x := []float32{0}
	for i := range rows.Len() {
		rows.Input(i, x)
		if numbers = append(numbers, int(x[0])); rows.Label(i) != numbers[i]%3 {
			t.Errorf("row %d has the label %d", numbers[i], rows.Label(i))
		}
	}
	return numbers
}

func TestTheRowsListedAreTrainedOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(50) {
		var s data.Slices
		rows := 2 + random.IntN(40)
		order, cut := random.Perm(rows), 1+random.IntN(rows-1)
		s.TrainX, s.TrainLabels = numbered(0, rows)
		rest := slices.Sorted(slices.Values(order[cut:]))
		if seed%2 == 1 {
			s.TestX, s.TestLabels = numbered(rows, rows+2)
			rest = []int{rows, rows + 1}
		}
		set := must(Inputs{TrainedOn: order[:cut]}.Apply(must(data.FromSlices(s, data.Options{Unscaled: true, Seed: seed, TestShare: random.Float64()}))))
		if train, test := numbersOf(t, set.Train()), numbersOf(t, set.Test()); !slices.Equal(train, order[:cut]) || !slices.Equal(test, rest) {
			t.Errorf("got %v and %v, want %v and %v", train, test, order[:cut], rest)
		}
	}
}

func TestStandardisationIsByTheRowsListed(t *testing.T) {
	var s data.Slices
	s.TrainX, s.TrainLabels = numbered(0, 10)
	set, x := must(Inputs{TrainedOn: []int{2, 6}}.Apply(must(data.FromSlices(s, data.Options{})))), []float32{0}
	if set.Test().Input(7, x); x[0] != 2.5 || set.Unseen() != 0 {
		t.Errorf("9 became %v, and %d rows count as unseen", x[0], set.Unseen())
	}
}

func TestTablesThatAreNotTheNumbersSeenAreRefused(t *testing.T) {
	for _, last := range []string{"NA,1", "5,NA"} {
		set := must(data.Load(t.Context(), written(t, []byte("x,label\n1,0\n2,1\n4,0\n"+last+"\n")), data.Options{Unscaled: true}))
		if _, err := (Inputs{TrainedOn: []int{0}}).Apply(set); err == nil || !strings.Contains(err.Error(), "missing cells") {
			t.Errorf("%s: %v", last, err)
		}
	}
}

func TestTargetsMustGoWithTheirRows(t *testing.T) {
	for targets, part := range map[string]string{`"F32","shape":[4]`: "2 rows, and train_y 4", `"I32","shape":[2,2]`: "argmax"} {
		header := fmt.Sprintf(`{"train_x":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},"train_y":{"dtype":%s,"data_offsets":[8,24]},`+
			`"test_x":{"dtype":"F32","shape":[2,1],"data_offsets":[24,32]},"test_y":{"dtype":%[1]s,"data_offsets":[32,48]}}`, targets)
		content := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, 48))
		if _, err := Read(written(t, content)); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: %v", targets, err)
		}
	}
}
