package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/measures"
)

const defaultWindow = 1000

var windowOption = regexp.MustCompile(`(?:^|,)window=(\d+)`)

// window returns the number of iterates to write: those asked for, or the longest
// window that was measured, and at most all there are.
func (j *job) window() int {
	longest := 0
	for _, record := range j.run.History() {
		if option := windowOption.FindStringSubmatch(record.Options); option != nil {
			size, _ := strconv.Atoi(option[1]) // at worst the largest int
			longest = max(longest, size)
		}
	}
	iterates := max(j.view.Step()+1, j.view.Setup().Checkpoints)
	if j.Window > iterates {
		j.note("The window was cut from %d to the run's %d iterates.", j.Window, iterates)
	}
	return min(cmp.Or(j.Window, longest, defaultWindow), iterates)
}

func (j *job) steps(window int) string {
	if count := j.view.Setup().Checkpoints; count > 0 {
		return fmt.Sprintf("checkpoints %d to %d", count-window, count-1)
	}
	return fmt.Sprintf("steps %d to %d", j.view.Step()-window+1, j.view.Step())
}

func (j *job) trajectory(ctx context.Context, w io.Writer) (string, error) {
	size, params := j.window(), j.view.Setup().Params
	if _, err := w.Write(npy.Header(size, params)); err != nil {
		return "", err
	}
	err := j.view.Iterates(ctx, size, func(_ int, theta *tensor.Dense) error {
		_, err := w.Write(npy.Bytes(measures.Tensor{Value: theta}.Floats()))
		return err
	})
	return fmt.Sprintf("the weights of %s, [%d, %d]", j.steps(size), size, params), err
}

func (j *job) distances(ctx context.Context, w io.Writer) (string, error) {
	size := j.window()
	metric := cmp.Or(j.Metric, measures.Euclidean)
	distances, err := j.view.Distances(ctx, measures.Window{Size: size, Metric: metric, Rows: j.Rows})
	if err != nil {
		return "", err
	}
	_, err = w.Write(bytes.Replace(npy.Header(size, size), []byte("<f4"), []byte("<f8"), 1))
	row := make([]float64, size)
	for i := 0; i < size && err == nil; i++ {
		err = binary.Write(w, binary.LittleEndian, mat.Row(row, i, distances))
	}
	return fmt.Sprintf("%s distances between %s, [%d, %[3]d]", metric, j.steps(size), size), err
}
