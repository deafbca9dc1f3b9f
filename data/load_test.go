package data

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap/data/internal/cifar"
	"github.com/gengap/gengap/data/internal/download"
	"github.com/gengap/gengap/internal/fault"
)

// TestMain strips the catalogue of its addresses, so no test can reach one.
func TestMain(m *testing.M) {
	for k, set := range namedSets {
		namedSets[k].spare.URLs = nil
		for i := range set.files {
			set.files[i].URLs = nil
		}
	}
	os.Exit(m.Run())
}

func mnistFiles() tree {
	images, labels := gzipped(idxFile(make([]byte, 2*784), 2, 28, 28)), gzipped(idxFile([]byte{9, 0}, 2))
	return tree{idxNames[0] + ".gz": images, idxNames[1] + ".gz": labels, idxNames[2] + ".gz": images, idxNames[3] + ".gz": labels}
}

func TestNamedSetsAreFoundWhereTheyLie(t *testing.T) {
	for _, c := range []struct {
		name  string
		load  func(context.Context) (*Set, error)
		files tree
	}{
		{"mnist", MNIST, mnistFiles().under("mnist")},
		{"mnist", MNIST, tree{
			"train-images.idx3-ubyte": mnistFiles()[idxNames[0]+".gz"], "train-labels.idx1-ubyte": mnistFiles()[idxNames[1]+".gz"],
			idxNames[2]: mnistFiles()[idxNames[2]+".gz"], idxNames[3]: mnistFiles()[idxNames[3]+".gz"],
		}.under("mnist")},
		{"fashion-mnist", FashionMNIST, mnistFiles().under("FashionMNIST/raw")},
		{"kmnist", KMNIST, mnistFiles().under("kmnist")},
		{"cifar10", CIFAR10, cifarFiles(cifar.Ten, 1).under("cifar-10-batches-bin")},
		{"cifar100", CIFAR100, tree{"cifar-100-binary.tar.gz": cifarFiles(cifar.Hundred, 1).archive()}},
		{"california", California, tree{"california/cal_housing.data": []byte(twoDistricts)}},
		{"california", California, tree{"california/cal_housing.tgz": tree{californiaFile: []byte(twoDistricts)}.archive()}},
	} {
		t.Setenv("GENGAP_DATA", c.files.write(t))
		s, err := c.load(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		equal(t, []string{c.name, c.name}, []string{s.Name(), s.Recipe().Source})
		noted(t, s, "where the published set has")
	}
}

func TestAnotherSetUnderAName(t *testing.T) {
	_, err := Loader{Dir: cifarFiles(cifar.Hundred, 1).under(cifar.Ten.Folder).write(t)}.Load(t.Context(), "cifar10", Options{})
	refused(t, err, "100 classes")
}

func TestOnlyMissingFilesAreDownloaded(t *testing.T) {
	files := mnistFiles()
	server := httptest.NewServer(http.FileServer(http.Dir(files.write(t))))
	defer server.Close()
	var sums [4]string
	for i, name := range idxNames {
		sums[i] = fmt.Sprintf("%x", sha256.Sum256(files[name+".gz"]))
	}
	set := likeMNIST(namedSet{name: "local"}, []string{server.URL + "/gone/", server.URL + "/"}, sums)

	var fetched []string
	loader := Loader{
		Dir: files.with(idxNames[0]+".gz", nil).with(idxNames[3]+".gz", nil).under("local").write(t),
		Progress: func(name string, _ int64) io.WriteCloser {
			fetched = append(fetched, name)
			return nil
		},
	}
	for range 2 {
		equal(t, []int{2, 0, 2}, sizes(must(loader.loadNamed(t.Context(), set, Options{}))))
		equal(t, []string{idxNames[0] + ".gz", idxNames[3] + ".gz"}, fetched)
	}
}

func TestCaliforniaFromItsSecondMirror(t *testing.T) {
	keras := kerasCalifornia(twoDistricts)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/keras" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = w.Write(keras)
	}))
	defer server.Close()
	set, loader := namedSets[len(namedSets)-1], Loader{Dir: t.TempDir()}
	set.files = []download.File{{Path: set.home, URLs: []string{server.URL + "/first"}}}
	set.spare.URLs, set.spare.SHA256 = []string{server.URL + "/second"}, fmt.Sprintf("%x", sha256.Sum256(keras))
	_, err := loader.loadNamed(t.Context(), set, Options{})
	for _, words := range []string{"/first: answered 403", "/second: answered 403", "cal_housing.tgz\n", "california_housing.npz"} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	want := must(loadText(t, twoDistricts, Options{})).Hash()
	for _, set.spare.URLs = range [][]string{{server.URL + "/keras"}, nil} { // the second time it is there
		equal(t, want, must(loader.loadNamed(t.Context(), set, Options{})).Hash())
	}

	derived := tree{set.spare.Path: kerasCalifornia("8.3,41,7,1,322,2.5,37.9,-122.2,4.526\n8.3,21,6,1,2401,2.1,37.8,-122.2,3.585")}
	_, err = Loader{Dir: derived.write(t)}.Load(t.Context(), "california", Options{})
	refused(t, err, "its columns are not longitude")
}

func TestAFailedDownloadIsNotBadInput(t *testing.T) {
	if _, err := (Loader{Dir: t.TempDir()}).Load(t.Context(), "kmnist", Options{}); err == nil || errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v", err)
	}
}

func TestARecipeHoldsAnAbsolutePath(t *testing.T) {
	t.Chdir(tree{"t.csv": []byte("1,5\n3,4\n")}.write(t))
	s := must(Load(t.Context(), "t.csv", Options{}))
	equal(t, []string{"t.csv", must(filepath.Abs("t.csv"))}, []string{s.Name(), s.Recipe().Source})
}

func TestBadSources(t *testing.T) {
	t.Chdir(tree{
		"iris.csv": {}, "cats/1.png": []byte("\x89PNG"), "test_batch.bin": {1},
		"two/a/" + idxNames[0]: {}, "two/b/train.bin": {},
	}.write(t))
	for source, words := range map[string]string{
		"minst":          `did you mean "mnist"`,
		"":               "the named sets are digits, mnist",
		"irs.csv":        `did you mean "iris.csv"`,
		"iris.csv":       "empty",
		"cats":           "a folder for each class",
		"two":            "several sets, so give the path of one, unpacked: a/" + idxNames[0] + ", b",
		"test_batch.bin": "give the folder",
		"ftp://x":        "is an address",
	} {
		_, err := Load(t.Context(), source, Options{})
		refused(t, err, words)
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for content, words := range map[string]string{
		"PK\x03\x04rest":                        "cut short",
		string(tree{"m/data.pkl": {}}.zipped()): "torch.save",
		"\x80\x02}":                             "only from delimited text and .xlsx",
		"<!DOCTYPE html>":                       "web page",
		`{"a":1,"b":2}`:                         "JSON",
		"\x1f\x8b\x08":                          "gzip header",
		string(tinyIDX()[idxNames[1]]):          "one array",
		string(tree{"a.csv": {}}.archive()):     `unpacked. It has "a.csv"`,
	} {
		_, err := loadText(t, content, Options{})
		refused(t, err, words)
	}
}
