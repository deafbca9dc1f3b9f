package torchfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
)

func stored(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func read(content []byte) (StateDict, error) {
	return Read(bytes.NewReader(content), int64(len(content)))
}

func TestTensorsAreThoseThatPyTorchSaved(t *testing.T) {
	expected, err := safetensors.Deserialize(stored(t, "expected.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	order := strings.Fields("weight transposed sliced expanded channels_last parameter half bfloat16 double counter empty")
	for file, keys := range map[string]string{"zip.pt": " []", "zip-checkpoint.pt": "state_dict [ema]", "old.pt": "state_dict [ema]"} {
		dict, err := read(stored(t, file))
		if err != nil || len(dict.Tensors) != len(order) || fmt.Sprint(dict.Key, " ", dict.Others) != keys {
			t.Fatalf("%s: %v, with %d tensors under %q and not %q", file, err, len(dict.Tensors), dict.Key, dict.Others)
		}
		for i, got := range dict.Tensors {
			want, _ := expected.Tensor(order[i])
			if got.Name != order[i] || got.Type != want.DType() || fmt.Sprint(got.Shape) != fmt.Sprint(want.Shape()) || !bytes.Equal(got.Data, want.Data()) {
				t.Errorf("%s: got %v, want %s as %v", file, got, order[i], want)
			}
		}
	}
}

// Pieces of pickles.
func str(s string) string {
	return string(binary.LittleEndian.AppendUint32([]byte("X"), uint32(len(s)))) + s
}
func num(n int) string {
	return string(binary.LittleEndian.AppendUint64([]byte("\x8a\x08"), uint64(n)))
}

// vector is a tensor on a GPU, with the storage of some key.
func vector(key, offset string, size, stride int) string {
	id := "(" + str("storage") + "ctorch\nFloatStorage\n" + str(key) + str("cuda:0") + "K\x02NtQ"
	return "ctorch._utils\n_rebuild_tensor\n(" + id + offset + num(size) + "\x85" + num(stride) + "\x85tR"
}

func weight(tensor string) string { return "}" + str("weight") + tensor + "s." }

const twoFloats = "\x00\x00\x80\x3f\x00\x00\x00\x40"

// zipped has a pickle, the storage 0, and other members that are empty.
func zipped(pickle string, others ...string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, name := range append([]string{"data.pkl", "data/0"}, others...) {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: "archive/" + name}) // a buffer takes everything
		if i < 2 {
			_, _ = w.Write([]byte([]string{pickle, twoFloats}[i]))
		}
	}
	_ = archive.Close()
	return file.Bytes()
}

// legacy has a pickle and the storage 0.
func legacy(pickle string) []byte {
	return []byte("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}." + pickle + "]" + str("0") + "a.\x02\x00\x00\x00\x00\x00\x00\x00" + twoFloats)
}

func TestAFileFromPython2AndAGPUIsRead(t *testing.T) {
	dict, err := read(legacy("ccollections\nOrderedDict\n]](U\x06weight" + vector("0", "\x8a\x00", 2, 1) + "ea\x85R."))
	if err != nil || len(dict.Tensors) != 1 || string(dict.Tensors[0].Data) != twoFloats {
		t.Errorf("got %v and %v", dict, err)
	}
}

func TestCallsAreNotMadeAndKeysAreNotPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	call := str("hook") + "cos\nmkdir\n" + str("made") + "\x85Rs"
	if _, err := read(zipped("}" + call + str("weight") + vector("0", "K\x00", 2, 1) + "s.")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat("made"); err == nil {
		t.Error("the file's call was made")
	}
	if err := os.WriteFile("beside", []byte(twoFloats), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"beside", "../beside", "../../beside"} {
		if _, err := read(zipped(weight(vector(key, "K\x00", 2, 1)))); err == nil || !strings.Contains(err.Error(), "lacks the storage") {
			t.Errorf("the key %s gives %v", key, err)
		}
	}
}

func TestRefusalsAreClearAndSmall(t *testing.T) {
	sound := weight(vector("0", "K\x00", 2, 1))
	flipped := bytes.Replace(zipped(sound), []byte(twoFloats), []byte("\x01"+twoFloats[1:]), 1)
	long := str(strings.Repeat("a", 250)) + "q\x00"
	for i, c := range []struct {
		file  []byte
		words string
	}{
		{stored(t, "model.pt"), "whole pickled model"},
		{stored(t, "old-model.pt"), "whole pickled model"},
		{stored(t, "two.pt"), `several state_dicts, under the keys ["a" "b"]`},
		{stored(t, "sparse.pt"), "sparse"},
		{zipped(sound, "constants.pkl"), "TorchScript"},
		{zipped("]."), "no state_dict"},
		{[]byte("a,b\n1,2\n"), "did not write"},
		{flipped, "checksum"},
		{zipped(weight(vector("0", "K\x01", 2, 1))), "outside its storage"},
		{zipped(weight(vector("0", "K\x00", 1<<40, 1<<40))), "outside its storage"},
		{zipped(weight(vector("0", "K\x00", 2, -1))), "no sound storage"},
		{zipped(weight(vector("0", "K\x00", 1<<40, 0))), "for a file of its size"},
		{zipped(sound, slices.Repeat([]string{strings.Repeat("a", 60_000)}, 300)...), "list of contents"},
		{zipped("X\xff\xff\xff\xffa"), "4,294,967,295 bytes"},
		{zipped("\x95\xff\xff\xff\xff\xff\xff\x00\x00"), "ends within"},
		{zipped(strings.Repeat("(", 1e6)), "levels of nesting"},
		{zipped("N" + strings.Repeat("\x85", 1e5) + ")R."), "damaged"},
		{zipped(strings.Repeat("N", 3e6)), "2,000,000 items"},
		{zipped("(" + long + strings.Repeat("h\x00", 1e6) + "t)R."), "names and numbers"},
		{zipped("}q\x00(" + strings.Repeat("U\x01ah\x00", 2000) + "u."), "2,000,000 items"}, // it holds itself
		{zipped("}(Nu."), "malformed"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(c.file)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.words) || spent > 500e6 {
			t.Errorf("case %d: got %.200v after %d bytes, want %q", i, err, spent, c.words)
		}
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	for _, name := range []string{"zip.pt", "old.pt"} {
		whole := stored(t, name)
		for size := len(whole) - 1; size > 16; size -= 7 {
			if _, err := read(whole[:size]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%d bytes of %s give %v", size, name, err)
			}
		}
	}
}

// FuzzRead takes its input as a file, and as the pickle of each format, which spares it a checksum.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"zip.pt", "old.pt", "old-model.pt"} {
		f.Add(stored(f, name))
	}
	f.Add([]byte(weight(vector("0", "K\x00", 2, 1))))
	f.Add([]byte("}" + str("model") + "\x8c\x0bcollections\x8c\x0bOrderedDict\x93)R" + str("weight") + vector("0", "K\x01", 3, 0) + "ss."))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, file := range [][]byte{content, zipped(string(content)), legacy(string(content))} {
			dict, err := read(file)
			if err != nil {
				continue
			}
			for _, tensor := range dict.Tensors {
				size := int(tensor.Type.Size())
				for _, side := range tensor.Shape {
					size *= side
				}
				if size != len(tensor.Data) {
					t.Errorf("%s has shape %v and %d bytes", tensor.Name, tensor.Shape, len(tensor.Data))
				}
			}
		}
	})
}
