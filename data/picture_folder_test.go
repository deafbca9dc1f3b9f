package data

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

func plainPNG(width, height int, c color.Color) []byte {
	return asPNG(image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{c}))
}

func greyPNG(level uint8) []byte { return plainPNG(2, 2, color.Gray{level}) }

// claiming returns a PNG whose header gives another size.
func claiming(width, height uint32) []byte {
	file := greyPNG(0)
	binary.BigEndian.PutUint32(file[16:], width)
	binary.BigEndian.PutUint32(file[20:], height)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func TestPillowsModes(t *testing.T) {
	var cases []struct {
		Name   string
		File   []byte
		Shape  []int
		Pixels []uint8
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/modes.json")), &cases))
	equal(t, 10, len(cases))
	for _, c := range cases {
		s := must(loadTree(t, tree{"a/1": c.File, "b/1": c.File}, Options{}))
		equal(t, []any{c.Name, c.Shape, greysOf(c.Pixels, 255)}, []any{c.Name, s.Shape(), greysOf(pixelsAt(s.read.inputs, 0), s.read.white)},
			cmpopts.EquateApprox(0, 2.001/255)) // JPEG decoders round in their own ways
	}
}

func TestAFolderForEachClass(t *testing.T) {
	litter := tree{".DS_Store": {1}, "__MACOSX/cat/a.png": {1}, "cat/Thumbs.db": {1}, "cat/._a.png": {1}, ".ipynb_checkpoints/a.png": greyPNG(9)}
	files := tree{"cat/a.png": greyPNG(1), "cat/more/b.JPG": greyPNG(2), "train/c": greyPNG(3), "train/d.gif": []byte("GIF89a"), "cover.png": greyPNG(9)}
	for name, content := range litter {
		files[name] = content
	}
	for _, s := range []*Set{must(loadTree(t, files, Options{})), must(loadText(t, files.under("set").zipped(), Options{})), must(loadText(t, files.archive(), Options{}))} {
		equal(t, []any{[]string{"cat", "train"}, []int{0, 0, 1}, []int{1, 2, 2}}, []any{s.ClassNames(), s.read.labels, s.Shape()})
		equal(t, grid[uint8]{{1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}}, s.read.inputs.(grid[uint8]))
		noted(t, s, `cover.png", "`)
		noted(t, s, `train/d.gif".`)
	}
}

func TestFoldersOfTrainingAndTestPictures(t *testing.T) {
	for _, names := range [][2]string{{"train", "test"}, {"Training", "Testing"}, {"seg_train", "seg_test"}, {"train", "val"}} {
		files := tree{names[0] + "/a/1.png": greyPNG(0), names[0] + "/b/1.png": greyPNG(51), names[1] + "/b/1.png": greyPNG(255)}
		s := must(loadTree(t, files.under("set"), Options{Unscaled: true}))
		equal(t, []any{[]int{0, 1}, []int{1}, [][]float32{{1, 1, 1, 1}}}, []any{labelsOf(s.Train()), labelsOf(s.Test()), inputsOf(s, s.Test())})
		noted(t, s, "those in "+names[1]+" tested on")
	}
	s := must(loadTree(t, tree{"train/a/1.png": greyPNG(0), "train/b/1.png": greyPNG(1), "test/1.png": greyPNG(2)}, Options{}))
	equal(t, []int{1, 0, 1}, sizes(s))
	noted(t, s, `train or test on: "test/1.png"`)
}

func TestPredictionSeesPicturesAsTrainingDid(t *testing.T) {
	files := tree{}
	paints := []func(ink uint8) color.Color{chalk, func(ink uint8) color.Color { return color.NRGBA{200, ink, 0, 255 - ink/2} }, chalk}
	for i, pixels := range testImages(Digits())[:12] {
		files[fmt.Sprintf("%s/%c/deeper/%02d.png", []string{"train", "test"}[i/6], 'a'+i%6/3, i)] = asPNG(drawn(pixels, 1+i%4, paints[i%3]))
	}
	dir := files.write(t)
	for shape, want := range map[string][]int{"": {3, 16, 16}, "1x5x7": {1, 5, 7}} {
		s := must(Load(t.Context(), dir, Options{Shape: shape}))
		equal(t, want, s.Shape())
		noted(t, s, "Resized to")
		for source, rows := range map[string]*Rows{dir: s.Test(), filepath.Join(dir, "train"): s.Train()} {
			n := must(stored(s).Read(t.Context(), ReadOptions{}, source))
			equal(t, []any{inputsOf(s, rows), labelsOf(rows)}, []any{seen(n), labelsOf(n.Rows)})
		}
	}
}

func TestLargePicturesAreShrunkInProportion(t *testing.T) {
	red := color.RGBA{255, 0, 0, 255}
	s := must(loadTree(t, tree{"a/1.png": plainPNG(400, 300, red), "a/2.png": plainPNG(500, 500, color.White), "b/1.png": greyPNG(0)}, Options{}))
	equal(t, []int{3, 72, 96}, s.Shape())
	noted(t, s, "--shape gives another")
}

func TestBadFoldersOfPictures(t *testing.T) {
	good := tree{"a/1.png": greyPNG(0), "b/1.png": greyPNG(1)}
	for words, files := range map[string]tree{
		"b/2.png: the file is damaged":             good.with("b/2.png", slices.Clone(greyPNG(0)[:70])),
		"b/2.jpg: whatever its name":               good.with("b/2.jpg", []byte("<html>")),
		"has 2,500,000,000 pixels":                 good.with("b/2.png", claiming(50000, 50000)),
		"bytes has 100,000,000 pixels":             good.with("b/2.png", claiming(10000, 10000)),
		"at least two classes":                     good.with("b/1.png", nil),
		`the class "c", which train lacks`:         good.under("train").with("test/c/1.png", greyPNG(0)),
		"named for the same rows":                  good.under("train").with("train 2/a/1.png", greyPNG(0)),
		"training pictures need a folder for each": {"train/cat.1.png": greyPNG(0), "test/1.png": greyPNG(0)},
		"65 levels of nesting":                     good.with(strings.Repeat("d/", 65)+"1.png", greyPNG(0)),
	} {
		_, err := loadTree(t, files, Options{})
		refused(t, err, words)
	}
	_, err := loadTree(t, good, Options{Shape: "2x8x8"})
	refused(t, err, "1x28x28 for grey")
}

func TestLinksAreFollowedButNotRoundALoop(t *testing.T) {
	dir, elsewhere := tree{"a/1.png": greyPNG(0)}.write(t), tree{"1.png": greyPNG(1)}.write(t)
	if err := os.Symlink(elsewhere, filepath.Join(dir, "b")); err != nil {
		t.Skip("links cannot be made here: ", err)
	}
	equal(t, []string{"a", "b"}, must(Load(t.Context(), dir, Options{})).ClassNames())
	must(0, os.Symlink("..", filepath.Join(dir, "a", "up")))
	_, err := Load(t.Context(), dir, Options{})
	refused(t, err, "leads round in a loop")
}
