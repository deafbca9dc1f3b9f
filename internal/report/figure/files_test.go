package figure

import (
	"image"
	"image/color"
	"image/png"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/internal/testutil"
)

// filter runs a program on some input, or skips the test if it is not installed.
func filter(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin = strings.NewReader(input)
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func decoded(t *testing.T, file string) image.Image {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// Poppler draws the PDF, and so checks the PDF canvas against gonum/plot's own for PNG.
func TestPNGAndPDFLookAlike(t *testing.T) {
	for _, f := range samples() {
		if !strings.Contains(testutil.Size("curves cells diagram gallery", "curves"), f.Name) {
			continue
		}
		theirs := decoded(t, filter(t, written(t, f.WritePDF), "pdftoppm", "-png", "-r", "384", "-singlefile", "-"))
		ours := decoded(t, written(t, f.WritePNG))
		if ours.Bounds() != theirs.Bounds() {
			t.Fatalf("%s: %v and %v", f.Name, ours.Bounds(), theirs.Bounds())
		}
		// Blocks of 4 × 4 units forgive a pixel's shift, but not a missing dot or letter.
		const block = 16
		worst := 0.0
		for top := 0; top+block <= ours.Bounds().Dy(); top += block {
			for left := 0; left+block <= ours.Bounds().Dx(); left += block {
				difference := 0.0
				for i := range block * block {
					a, _, _, _ := ours.At(left+i%block, top+i/block).RGBA()
					b, _, _, _ := theirs.At(left+i%block, top+i/block).RGBA()
					difference += (float64(a) - float64(b)) / 0xffff / (block * block)
				}
				worst = max(worst, math.Abs(difference))
			}
		}
		if !(worst <= 0.2) {
			t.Errorf("%s: a block differs by %.2f", f.Name, worst)
		}
	}
}

func TestAnImageIsTheRightWayUp(t *testing.T) {
	quarters := image.NewNRGBA(image.Rect(5, 5, 7, 7))
	colours := []color.NRGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {9, 9, 9, 255}}
	for i, c := range colours {
		quarters.SetNRGBA(5+i%2, 5+i/2, c)
	}
	drawn := decoded(t, written(t, Figure{Marks: []Mark{Gallery{Images: []image.Image{quarters}}}}.WritePNG))
	for i, want := range colours {
		if got := color.NRGBAModel.Convert(drawn.At(70+120*(i%2), 70+120*(i/2))); got != want {
			t.Errorf("quarter %d is %v, not %v", i, got, want)
		}
	}
}

func TestPDFKeepsItsText(t *testing.T) {
	names := append([]string{"Kendall’s τ ≤ λ (Größe)", "猫 🐈"}, hostile...)
	f := Figure{Title: "🐈", Y: Axis{Categories: names}, Marks: []Mark{Points{X: count(1), Y: count(1), Values: count(1)}}}
	pdf := written(t, f.WritePDF)
	if pdf != written(t, f.WritePDF) || !strings.Contains(pdf, "/FontFile2") {
		t.Error("the file changes each time, or has no font")
	}
	text := filter(t, pdf, "pdftotext", "-enc", "UTF-8", "-layout", "-", "-")
	names[1] = "[U+732B] [U+1F408]"
	for _, name := range names {
		if !strings.Contains(text, name) {
			t.Errorf("%s is not in\n%s", name, text)
		}
	}
}

func TestCSVHoldsAllTheData(t *testing.T) {
	f := Figure{
		X: Axis{Label: "=1+1", Categories: []string{"@a", "b, c"}}, Y: Axis{Label: "=1+1", Log: true},
		Marks: []Mark{
			Line{Style: Style{Label: "-x"}, X: count(4), Y: []float64{-0.1234567890123, math.NaN(), math.Inf(-1), 1e6}},
			Band{X: count(1), Low: []float64{1e-300}, High: []float64{2}},
			Points{X: []float64{0.5}, Y: count(1), Values: []float64{7}, Names: []string{"+1"}},
		},
	}
	want := `series,mark,'=1+1,'=1+1 (y),'=1+1 (low),'=1+1 (high),value,text
'-x,line,'@a,-0.1234567890123,,,,
'-x,line,"b, c",,,,,
'-x,line,2,'-Inf,,,,
'-x,line,3,1000000,,,,
,band,'@a,,1e-300,2,,
,points,0.5,0,,,7,'+1
`
	if diff := cmp.Diff(want, written(t, f.WriteCSV)); diff != "" {
		t.Error(diff)
	}
	if lines := strings.Count(written(t, longRun(5000).WriteCSV), "\n"); lines != 5001 {
		t.Errorf("5000 steps make %d lines", lines)
	}
}
