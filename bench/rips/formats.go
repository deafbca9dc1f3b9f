package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/numeric/homology/rips"
)

// A header starts a file in DIPHA's format. The whole matrix follows, in float64.
// (Debian's Ripser 1.2.1 fails an assertion on its own binary format.)
type header struct{ Magic, Kind, Points int64 }

func newHeader(points int64) header { return header{8067171840, 7, points} }

// writeDistances rounds to float32, as Ripser would, so that both programs see the same ties.
func writeDistances(file string, n int, distance func(a, b int) float64) error {
	content, err := binary.Append(nil, binary.LittleEndian, newHeader(int64(n)))
	if err != nil {
		return err
	}
	for a := range n {
		for b := range n {
			content = binary.LittleEndian.AppendUint64(content, math.Float64bits(float64(float32(distance(a, b)))))
		}
	}
	return os.WriteFile(file, content, 0o600)
}

func readDistances(file string) (distances *mat.SymDense, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var h header
	n := int(math.Sqrt(float64(info.Size()-int64(binary.Size(h))) / 8))
	if binary.Read(f, binary.LittleEndian, &h) != nil || n < 1 || h != newHeader(int64(n)) {
		return nil, fmt.Errorf("%s is not a distance matrix in DIPHA's format", file)
	}
	entries := make([]float64, n*n)
	for row := range slices.Chunk(entries, n) {
		if err := binary.Read(f, binary.LittleEndian, row); err != nil {
			return nil, err
		}
	}
	return mat.NewSymDense(n, entries), nil
}

const heading = "persistence intervals in dim %d:\n"

// printDiagrams prints gengap's diagrams in Ripser's format.
func printDiagrams(ctx context.Context, file string, threads int) error {
	distances, err := readDistances(file)
	if err != nil {
		return err
	}
	diagrams, err := rips.Persistence(ctx, distances, threads)
	if err != nil {
		return err
	}
	var text []byte
	for dimension, bars := range [][]rips.Bar{diagrams.H0, diagrams.H1} {
		text = fmt.Appendf(text, heading, dimension)
		for _, bar := range bars {
			text = fmt.Appendf(text, " [%.6g,%.6g)\n", bar.Birth, bar.Death)
		}
	}
	_, err = os.Stdout.Write(text)
	return err
}

// parseBars returns the lines of finite bars in dimensions 0 and 1, sorted.
func parseBars(output string) (bars [2][]string) {
	dimension := 0
	for line := range strings.Lines(strings.ReplaceAll(output, "\r", "")) {
		if line == fmt.Sprintf(heading, 1) {
			dimension = 1
		}
		if strings.HasPrefix(line, " [") && !strings.Contains(line, ", )") {
			bars[dimension] = append(bars[dimension], line)
		}
	}
	slices.Sort(bars[0])
	slices.Sort(bars[1])
	return bars
}
