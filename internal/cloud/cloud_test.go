package cloud

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

// load returns the distances of a file with some content.
func load(t *testing.T, content string, o Options) (*mat.SymDense, *File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cloud")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, o)
	if err != nil {
		return nil, nil, err
	}
	t.Cleanup(f.Close)
	d, err := f.Distances(t.Context(), 2)
	return d, f, err
}

func npyOf(descr, shape string, numbers any) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	file, _ := binary.Append([]byte(npy.Magic+"\x01\x00"+string(rune(len(header)))+"\x00"+header), binary.LittleEndian, numbers)
	return string(file)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

var noHeader = Options{Table: data.TableOptions{NoHeader: true}}

func withColumns(list string) Options { return Options{Table: data.TableOptions{Columns: list}} }

func TestFormsOfOneTriangle(t *testing.T) {
	want := mat.NewSymDense(3, []float64{0, 3, 5, 3, 0, 4, 5, 4, 0})
	for _, c := range []struct {
		content, note string
		Options
	}{
		{content: "0.5,0\n3.5,0\n3.5,4\n"},
		{content: gzipped("x;y\r\n0,5;0\r\n3,5;0\r\n3,5;4\r\n"), note: "decimal mark"},
		{content: "\xff\xfe" + strings.Join(strings.Split("0,0\n3,0\n3,4\n", ""), "\x00") + "\x00"},
		{content: "# saved, by NumPy\n 0e0  0\n 3e0  0\n 3e0  4\n"},
		{content: "id,name,x,y,label\n17,a,0,0,1\n5,b,3,0,0\n9,c,3,4,1\n", note: `column 1 ("id"), which is taken for an id`},
		{content: "0,0,a\n3,0,b\n3,4,a\n", note: "column 3, which holds text"},
		{content: ",0,1\n0,0.0,0.0\n1,3.0,0.0\n2,3.0,4.0\n", note: "is taken for an index"},
		{content: "0,1\n0.0,0.0\n3.0,0.0\n3.0,4.0\n", note: "--header=false"},
		{content: "0,1\n3.0,1.0\n3.0,5.0\n", Options: noHeader},
		{content: "0,1,2,3,4\n3,1,2,3,4\n3,5,2,3,4\n", Options: noHeader},
		{content: "7,9\n0,0\n3,0\n3,4\n", Options: Options{Table: data.TableOptions{Header: true}}},
		{content: "a,b,c,id\n9,0,0,0\n1,3,0,0\n5,3,0,4\n", Options: withColumns("2-3,id")},
		{content: "0,3,5\n3,0,4\n5,4,0\n", Options: Options{Distances: true}},
		{content: "0,1,2\n0,3,5\n3,0,4\n5,4,0\n", Options: Options{Distances: true}},
		{content: ",0,1,2\n0,0,3,5\n1,3,0,4\n2,5,4,0\n", note: "names the rows", Options: Options{Distances: true}},
		{content: "city,a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n", Options: Options{Distances: true}},
		{content: "-2e-16,3,5\n3,1e-16,4\n5,4,0\n", note: "Rounding", Options: Options{Distances: true}},
		{content: npyOf("'<u2'", "3, 3", []uint16{0, 3, 5, 3, 0, 4, 5, 4, 0}), Options: Options{Distances: true}},
	} {
		got, f, err := load(t, c.content, c.Options)
		if err != nil {
			t.Errorf("%q: %v", c.content, err)
		} else if !mat.Equal(got, want) || !strings.Contains(strings.Join(f.Notes, " "), c.note) {
			t.Errorf("%q gives %v and the notes %q", c.content, got, f.Notes)
		}
	}
}

func TestPointsOnALine(t *testing.T) {
	matrix := "0,1,2,3,4\n1,0,1,2,3\n2,1,0,1,2\n3,2,1,0,1\n4,3,2,1,0\n" // whose first row looks like a header
	for _, content := range []string{
		"0\n1\n2\n3\n4", "t\n0\n1\n2\n3\n4\n", matrix, npyOf("'<f8'", "5,", []float64{0, 1, 2, 3, 4}),
		"1,0.5\n2,1.5\n3,2.5\n4,3.5\n5,4.5\n", // the first column numbers the rows
	} {
		d, _, err := load(t, content, Options{Distances: content == matrix})
		if err != nil || d.SymmetricDim() != 5 || d.At(0, 4) != 4 || d.At(1, 2) != 1 {
			t.Errorf("%q gives %v, %v", content, d, err)
		}
	}
}

func TestDoubtfulReadingsAreNoted(t *testing.T) {
	for content, want := range map[string]string{
		"0.5,0.1,7\n0.2,0.3,9\n0.4,0.8,7\n": "Taken for a coordinate: column 3",
		"0,3,5\n3,0,4\n5,4,0\n":             "add --distances",
	} {
		if _, f, err := load(t, content, Options{}); err != nil || !strings.Contains(strings.Join(f.Notes, " "), want) {
			t.Errorf("%q gives %+v, %v", content, f, err)
		}
	}
}

func TestNumPysOwnFiles(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.npy")
	if len(paths) == 0 {
		t.Fatal("there are no files")
	}
	for _, path := range paths {
		f, err := Open(path, Options{})
		if err != nil {
			t.Fatal(err)
		}
		want, got, part := mat.NewDense(3, 2, []float64{1, -2, 100, 0, -128, 7}), mat.NewDense(3, 2, nil), mat.NewDense(2, 1, nil)
		if strings.HasSuffix(path, "u1.npy") {
			want.Apply(func(_, _ int, x float64) float64 { return x + 128 }, want)
		}
		if err := errors.Join(f.read(got, 0, 0), f.read(part, 1, 1)); err != nil || !mat.Equal(got, want) || !mat.Equal(part, want.Slice(1, 3, 1, 2)) {
			t.Errorf("%s gives %v and %v, %v", path, got, part, err)
		}
		f.Close()
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	square := Options{Distances: true}
	for _, c := range []struct {
		content, want string
		Options
	}{
		{content: "", want: "empty"},
		{content: "x,y\n1,2\n3,\n", want: `line 3, column 2 ("y") has no number`},
		{content: "1.5\n#N/A\n2.5\n", want: "line 2, column 1 has no number"},
		{content: "oops,0.1,0.2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", want: "add --header"},
		{content: "id,name\n1,a\n2,b\n", want: "no column holds coordinates"},
		{content: "x,name\n1,a\n2,b\n", want: `line 2, column 2 ("name"): "a" is not a plain number`, Options: withColumns("name")},
		{content: "x,y\n1,2\n", want: "no column 3", Options: withColumns("3")},
		{content: "x,y\n1,2\n", want: `line 1, column 1: "x" is not a plain number`, Options: noHeader},
		{content: "0,1.5,2\n1.5,0,3\n", want: "must be square", Options: square},
		{content: ",1.5,2.5\n1.5,0,3\n2.5,3,0\n", want: "line 1, column 1 has no number", Options: square},
		{content: "0,1\n2,0\n", want: "not symmetric: line 1, column 2 is 1, and line 2, column 1 is 2", Options: square},
		{content: "0,1\n1,0.5\n", want: "line 2, column 2 is 0.5, but the diagonal", Options: square},
		{content: "0,-1\n-1,0\n", want: "line 1, column 2 is -1, but a distance cannot be negative", Options: square},
		{content: "PK\x03\x04", want: "zip file"},
		{content: gzipped("1,2\n")[:14], want: "cut short"},
		{content: npy.Magic + "\x02\x00\xff\xff\xff\xff", want: "header is damaged"},
		{content: npyOf("'<f8'", "2,", []float64{1, 2})[:40], want: "header is damaged"},
		{content: npyOf("'<f8'", "4294967296, 4294967296", []float64{}), want: "holds 0 after its header"},
		{content: npyOf("'<f8'", "3,", []float64{1, 2}), want: "take 24 bytes, and it holds 16"},
		{content: npyOf("'<f8'", "1, 1, 1", []float64{1}), want: "its shape is (1, 1, 1)"},
		{content: npyOf("'<f8'", "0, 3", []float64{}), want: "its shape is (0, 3)"},
		{content: npyOf("'|O'", "1,", []float64{1}), want: "its type is |O"},
		{content: npyOf("[('x', '<f8')]", "1,", []float64{1}), want: "arrays of records"},
		{content: npyOf("'<f8'", "2, 2", []float64{1, 2, math.NaN(), 4}), want: "element [1, 0] is NaN"},
		{content: npyOf("'<i8'", "2,", []int64{0, 1<<53 + 1}), want: "would be rounded"},
		{content: npyOf("'<f8'", "2,", []float64{-1.7e308, 1.7e308}), want: "too large for float64"},
		{content: npyOf("'|u1'", "30000,", make([]byte, 30000)), want: "7.2 GB"},
	} {
		if _, _, err := load(t, c.content, c.Options); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q gives %v, want %q", c.content, err, c.want)
		}
	}
}

func exactDistance(a, b []float64) float64 {
	sum := new(big.Float).SetPrec(200)
	for k := range a {
		d := new(big.Float).SetPrec(200).Sub(big.NewFloat(a[k]), big.NewFloat(b[k]))
		sum.Add(sum, d.Mul(d, d))
	}
	d, _ := sum.Sqrt(sum).Float64()
	return d
}

func TestDistancesAreRightForFarClustersAndRepeats(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		n, cols := rapid.IntRange(1, stripWidth+8).Draw(r, "points"), rapid.IntRange(1, 9).Draw(r, "coordinates")
		if n < 5 {
			cols *= chunkWidth / 3
		}
		scale := rapid.SampledFrom([]float64{1, 1e-200, 1e200}).Draw(r, "scale")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		points := mat.NewDense(n, cols, nil)
		points.Apply(func(i, _ int, _ float64) float64 { return scale * (1e12*float64(i%3) + random.NormFloat64()) }, points)
		points.SetRow(n-1, points.RawRowView(0))
		got, _, err := load(t, npyOf("'<f8'", fmt.Sprint(n, ",", cols), points.RawMatrix().Data), Options{})
		if err != nil {
			r.Fatal(err)
		}
		for i := range n {
			for j := range i + 1 {
				if want := exactDistance(points.RawRowView(i), points.RawRowView(j)); !testutil.NearRelative(got.At(i, j), want, 2e-15) {
					r.Fatalf("d(%d, %d) is %v, want %v", i, j, got.At(i, j), want)
				}
			}
		}
	})
}

func TestTheWindowsRouteAgreesWithTheDirectOne(t *testing.T) {
	const n, cols = 50, 3000
	random, points := rand.New(rand.NewPCG(1, 0)), make([]float32, n*cols)
	for i := range points {
		points[i] = 1000*float32(i/cols%2) + float32(random.NormFloat64())
	}
	copy(points[7*cols:], points[:cols])
	want, f, err := load(t, string(npy.Header(n, cols))+string(npy.Bytes(points)), Options{})
	if err != nil || f.suitsWindow() {
		t.Fatalf("the direct route was not taken: %v", err)
	}
	got, err := f.throughWindow(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	for i := range n {
		for j := range i {
			if !testutil.NearRelative(got.At(i, j), want.At(i, j), 1e-5) {
				t.Fatalf("d(%d, %d) is %v, want %v", i, j, got.At(i, j), want.At(i, j))
			}
		}
	}
}
