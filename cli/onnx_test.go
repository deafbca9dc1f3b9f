package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// amongONNX moves to a new folder with skl2onnx's classifier, which standardises six features, and tables for it.
func amongONNX(t *testing.T) {
	t.Helper()
	content := contentOf(t, filepath.Join("..", "internal", "format", "onnx", "testdata", "exporters", "sklearn-mlp.onnx"))
	t.Chdir(t.TempDir())
	write(t, "net.onnx", content)
	for file, classes := range map[string]int{"three.csv": 3, "four.csv": 4} {
		table := "a,b,c,d,e,f,label\n"
		for row := range 60 {
			for column := range 6 {
				table += fmt.Sprintf("%.4f,", math.Mod(math.Sqrt(float64(7*row+column))*100, 1))
			}
			table += fmt.Sprintf("kind%d\n", row%classes)
		}
		write(t, file, table)
	}
}

func TestAnONNXImportOutlivesItsFile(t *testing.T) {
	amongONNX(t)
	const importing = "import --weights net.onnx --data three.csv --trained-on 0-39 "
	wantText(t, succeed(t, importing+"--out run").stderr, "Softmax is left out", "in that order: kind0, kind1, kind2", "normalising its inputs")
	for flags, said := range map[string]string{"--standardise": "must not be standardised", "--model mlp:8,8": "has its own model", "--no-bias": "has its own model", "--order a,b": "imported alone"} {
		wantText(t, call(t.Context(), importing+flags).must(t, statusBadInput).stderr, said)
	}
	if err := os.Remove("net.onnx"); err != nil {
		t.Fatal(err)
	}
	wantText(t, succeed(t, "measure run --measure spectral_norm --measure compression_bound").stdout, "spectral_norm", "compression_bound")
	succeed(t, "export run model model.safetensors")
	if got, want := succeed(t, "predict model.safetensors three.csv").stdout, succeed(t, "predict run three.csv").stdout; got != want {
		t.Errorf("the model file predicts %.200q, and the run %.200q", got, want)
	}
}

func TestFineTuningFromONNX(t *testing.T) {
	amongONNX(t)
	wantText(t, succeed(t, "train --init net.onnx --data four.csv --steps 3 --out run").stderr, "fc3 is a new head", "standardisation takes its place")
	wantText(t, contentOf(t, filepath.Join("run", "report.html")), "gengap train --data four.csv --init net.onnx --optim")
	write(t, "grid.toml", "data = \"four.csv\"\ninit = \"net.onnx\"\nsteps = 3\n[grid]\nlr = [0.01, 0.1]\n")
	succeed(t, "sweep grid.toml --out sweep")
	if err := os.Remove("net.onnx"); err != nil {
		t.Fatal(err)
	}
	wantText(t, succeed(t, "measure run --measure init_distance").stdout, "init_distance")
}
