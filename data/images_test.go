package data

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data/internal/cifar"
)

func idxFile(content []byte, sides ...uint32) []byte {
	file := []byte{0, 0, 8, byte(len(sides))}
	for _, side := range sides {
		file = binary.BigEndian.AppendUint32(file, side)
	}
	return append(file, content...)
}

func tinyIDX() tree {
	return tree{
		idxNames[0]: idxFile([]byte{0, 51, 102, 153, 204, 255, 255, 0, 0, 0, 0, 51}, 2, 2, 3),
		idxNames[1]: idxFile([]byte{2, 0}, 2),
		idxNames[2]: idxFile([]byte{0, 0, 0, 0, 0, 255}, 1, 2, 3),
		idxNames[3]: idxFile([]byte{1}, 1),
	}
}

func TestIDXUnderItsUsualNames(t *testing.T) {
	packed, dotted, misnamed, both, nested, prefixed := tree{}, tree{}, tree{}, tree{}, tree{}, tree{}
	for name, content := range tinyIDX() {
		packed[name+".gz"] = gzipped(content)
		dotted[strings.Replace(name, "-idx", ".idx", 1)] = gzipped(content)
		misnamed[name+".gz"] = content
		both[name], both[name+".gz"] = content, gzipped(content)
		nested[name+"/"+name] = content
		prefixed["Fashion_"+strings.NewReplacer("t10k", "TEST", "-", "_").Replace(name)] = content
	}
	for _, files := range []tree{tinyIDX(), packed, dotted, misnamed, both, nested, prefixed, packed.under("raw"), packed.under("MNIST/raw")} {
		s := must(loadTree(t, files, Options{Unscaled: true}))
		equal(t, []int{1, 2, 3}, s.Shape())
		equal(t, [][]float32{{0, 0.2, 0.4, 0.6, 0.8, 1}, {1, 0, 0, 0, 0, 0.2}}, inputsOf(s, s.Train()))
		equal(t, [][]float32{{0, 0, 0, 0, 0, 1}}, inputsOf(s, s.Test()))
		equal(t, []int{2, 0, 1}, append(labelsOf(s.Train()), labelsOf(s.Test())...))
		equal(t, 3, s.Classes())
	}
}

func TestIDXOfOtherTypes(t *testing.T) {
	x, y := idxFile([]byte{0x3f, 0xc0, 0, 0, 0xc0, 0, 0, 0}, 2, 1), idxFile([]byte{0xff, 0xff, 1, 0}, 2)
	x[2], y[2] = 0x0d, 0x0b
	s := must(loadTree(t, tree{"x.idx": x, "y.idx": y}, Options{Task: Regress}))
	equal(t, []any{grid[float32]{{1.5}, {-2}}, [][]float64{{-1}, {256}}}, []any{s.read.inputs, s.read.targets})
}

// emnistFiles has two images of 3×2, which are stored transposed.
func emnistFiles(split string, labels ...byte) tree {
	files := tree{}
	for _, rows := range []string{"train", "test"} {
		files["emnist-"+split+"-"+rows+"-images-idx3-ubyte.gz"] = gzipped(idxFile([]byte{1, 3, 5, 2, 4, 6, 0, 0, 0, 0, 0, 9}, 2, 2, 3))
		files["emnist-"+split+"-"+rows+"-labels-idx1-ubyte.gz"] = gzipped(idxFile(labels, 2))
	}
	return files
}

func TestEMNIST(t *testing.T) {
	files := emnistFiles("letters", 26, 2)
	s := must(loadTree(t, files.under("EMNIST/raw"), Options{}))
	equal(t, []any{[]int{1, 3, 2}, []uint8{1, 2, 3, 4, 5, 6}}, []any{s.Shape(), s.read.inputs.(grid[uint8])[0]})
	equal(t, []any{"ABCDEFGHIJKLMNOPQRSTUVWXYZ", []int{25, 1}}, []any{strings.Join(s.ClassNames(), ""), labelsOf(s.Train())})
	noted(t, s, "turned upright; --axes hw")
	equal(t, []uint8{1, 3, 5, 2, 4, 6}, must(s.With(Options{Axes: "hw"})).read.inputs.(grid[uint8])[0])

	maps.Copy(files, emnistFiles("balanced", 2, 0))
	files["emnist-balanced-mapping.txt"] = []byte("0 48\r\n1 65 97\r\n2 98\r\n")
	dir := files.write(t)
	_, err := Load(t.Context(), dir, Options{})
	refused(t, err, "emnist-balanced-train-images-idx3-ubyte.gz, emnist-letters-train-images-idx3-ubyte.gz")
	equal(t, s.Hash(), must(Load(t.Context(), filepath.Join(dir, "emnist-letters-train-images-idx3-ubyte.gz"), Options{})).Hash())
	equal(t, []string{"0", "A", "b"}, must(Load(t.Context(), filepath.Join(dir, "emnist-balanced-train-images-idx3-ubyte.gz"), Options{})).ClassNames())

	n := must(stored(s).Read(t.Context(), ReadOptions{}, filepath.Join(dir, "emnist-letters-test-images-idx3-ubyte.gz")))
	equal(t, []any{inputsOf(s, s.Test()), []int{25, 1}}, []any{seen(n), labelsOf(n.Rows)})

	for mapping, words := range map[string]string{"0 48\n": "no line for the label 2", "0 48\n1 A\n": "line 2 is not"} {
		_, err = loadTree(t, emnistFiles("digits", 2, 0).with("emnist-digits-mapping.txt", []byte(mapping)), Options{})
		refused(t, err, words)
	}
}

func TestIDXLongerThanABlock(t *testing.T) {
	const rows, side = 700, 50
	pixels := make([]byte, rows*side*side)
	for i := range rows {
		pixels[(i+1)*side*side-1] = byte(i)
	}
	files := tree{idxNames[0]: idxFile(pixels, rows, side, side), idxNames[1]: idxFile(make([]byte, rows), rows)}
	s := must(loadTree(t, files, Options{}))
	equal(t, []int{560, 0, 140}, sizes(s))
	equal(t, true, slices.Equal(pixels, slices.Concat(s.corpus.inputs.(grid[uint8])...)))
}

func TestBadIDX(t *testing.T) {
	good, images := tinyIDX(), idxNames[0]
	spoilt := gzipped(good[images])
	spoilt[len(spoilt)-5]++ // the checksum
	for words, files := range map[string]tree{
		images + ": the file has 0 bytes":                  good.with(images, []byte{}),
		"the file has 9 bytes":                             good.with(images, good[images][:9]),
		"2 rows of 6 bytes, but the data ends after 1 row": good.with(images, good[images][:25]),
		"ends after 0 rows":                                good.with(images, gzipped(good[images][:20])),
		"the header has 2,147,483,648 rows":                good.with(images, gzipped(idxFile(nil, 1<<31, 28, 28))),
		"a row has 4.61e+18 numbers":                       good.with(images, idxFile(nil, 1, 1<<31, 1<<31)),
		"the shape (0, 2, 3)":                              good.with(images, idxFile(nil, 0, 2, 3)),
		"6 bytes follow":                                   good.with(images, idxFile(make([]byte, 18), 2, 2, 3)),
		"5 bytes follow":                                   good.with(images, gzipped(idxFile(make([]byte, 17), 2, 2, 3))),
		"starts with 3c 68":                                good.with(images, []byte("<html>Not found</html>")),
		"invalid checksum":                                 good.with(images, spoilt),
		"has 2 rows, but " + idxNames[1] + " has 1":        good.with(idxNames[1], idxFile([]byte{1}, 1)),
		"as a file of labels does":                         good.with(images, good[idxNames[1]]),
		"have [1 3 2]":                                     good.with(idxNames[2], idxFile(make([]byte, 6), 1, 3, 2)),
		idxNames[2] + " are missing":                       good.with(idxNames[3], nil),
		"no array is named for training rows":              good.with(images, nil).with(idxNames[1], nil),
	} {
		_, err := loadTree(t, files, Options{})
		refused(t, err, words)
	}
}

var cifarKinds = []cifar.Kind{cifar.Ten, cifar.Hundred}

// cifarFiles makes batches of some records. Counting on through the batches,
// record i has class i mod 10, and its byte j is cifarByte(i, j).
func cifarFiles(kind cifar.Kind, records int) tree {
	files := tree{kind.Names: []byte("name" + strings.Join(numerals(kind.Classes), "\nname") + "\n\n")}
	for b, batch := range append(slices.Clone(kind.Train), kind.Test) {
		for i := b * records; i < (b+1)*records; i++ {
			record := []byte{19, byte(i % 10)}[2-kind.LabelBytes:]
			for j := range product(cifar.Shape) {
				record = append(record, cifarByte(i, j))
			}
			files[batch] = append(files[batch], record...)
		}
	}
	return files
}

func cifarByte(i, j int) byte { return byte((i*7 + j) % (50 + j/1024*100)) }

func TestCIFARFromFolderOrArchive(t *testing.T) {
	for _, kind := range cifarKinds {
		files, o := cifarFiles(kind, 2), Options{Unscaled: true}
		s := must(loadTree(t, files, o))
		equal(t, []int{2 * len(kind.Train), 0, 2}, sizes(s))
		equal(t, []int{3, 32, 32}, s.Shape())
		equal(t, kind.Classes, s.Classes())
		equal(t, "name7", s.ClassNames()[7])
		noted(t, s, kind.Title+",")
		labels := append(labelsOf(s.Train()), labelsOf(s.Test())...)
		for i, image := range append(inputsOf(s, s.Train()), inputsOf(s, s.Test())...) {
			for j, x := range image {
				if want := float32(cifarByte(i, j)) / 255; x != want || labels[i] != i%10 {
					t.Fatalf("%s record %d has label %d, and %v at %d for %v", kind.Title, i, labels[i], x, j, want)
				}
			}
		}
		equal(t, s.Hash(), must(loadTree(t, files.under(kind.Folder), o)).Hash())
		equal(t, s.Hash(), must(loadText(t, files.under(kind.Folder).archive(), o)).Hash())
		equal(t, s.Hash(), must(loadText(t, files.with(kind.Test, nil).with(kind.Test+".gz", gzipped(files[kind.Test])).zipped(), o)).Hash())
	}
}

func TestAMissingCIFARBatchIsNoted(t *testing.T) {
	s := must(loadTree(t, cifarFiles(cifar.Ten, 1).with("data_batch_3.bin", nil), Options{}))
	equal(t, []int{4, 0, 1}, sizes(s))
	noted(t, s, "data_batch_3.bin is missing")
}

func TestBadCIFAR(t *testing.T) {
	good, first := cifarFiles(cifar.Ten, 1), cifar.Ten.Train[0]
	for words, files := range map[string]tree{
		first + ": its 3000 bytes":   good.with(first, good[first][:3000]),
		first + ": its 0 bytes":      good.with(first, []byte{}),
		"are CIFAR-100 records":      good.with(first, cifarFiles(cifar.Hundred, 2)["train.bin"]),
		"record 1 has label 10":      good.with(first, append([]byte{10}, good[first][1:]...)),
		"batch " + first + " is mis": {cifar.Ten.Test: good[first]},
		"cifar-100-binary.tar.gz":    {"cifar-100-python/train": []byte("\x80\x02}")},
		"cifar-10-binary.tar.gz":     {"data_batch_1": []byte("\x80\x02}")},
	} {
		_, err := loadTree(t, files, Options{})
		refused(t, err, words)
		_, err = loadText(t, files.archive(), Options{})
		refused(t, err, words)
	}
	archive := good.archive()
	_, err := loadText(t, archive[:len(archive)-6], Options{})
	refused(t, err, "cut short")
}
