package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

const root = "../.."

// uncompiled spares these tests six builds. .ci/outside runs a real archive.
func uncompiled(_, platform string) (program, error) {
	return program{binary: []byte("code for " + platform), notices: []byte("licences"), version: "v1.2.3"}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpack(name string, content []byte) map[string]file {
	files := map[string]file{}
	if strings.HasSuffix(name, ".zip") {
		for _, f := range must(zip.NewReader(bytes.NewReader(content), int64(len(content)))).File {
			files[f.Name] = file{f.Name, f.Mode(), must(io.ReadAll(must(f.Open())))}
		}
		return files
	}
	r := tar.NewReader(must(gzip.NewReader(bytes.NewReader(content))))
	for h, err := r.Next(); err == nil; h, err = r.Next() {
		files[h.Name] = file{h.Name, h.FileInfo().Mode(), must(io.ReadAll(r))}
	}
	return files
}

func TestArchivesAndTheirChecksums(t *testing.T) {
	out := t.TempDir()
	if err := release(root, out, platforms, uncompiled); err != nil {
		t.Fatal(err)
	}
	sums := string(must(os.ReadFile(filepath.Join(out, "SHA256SUMS"))))
	if n := strings.Count(sums, "\n"); n != 6 {
		t.Errorf("there are %d checksums", n)
	}
	for _, c := range []struct{ platform, folder, suffix, binary string }{
		{"linux/amd64", "gengap_v1.2.3_linux_amd64", ".tar.gz", "gengap"},
		{"darwin/arm64", "gengap_v1.2.3_macos_arm64", ".tar.gz", "gengap"},
		{"windows/arm64", "gengap_v1.2.3_windows_arm64", ".zip", "gengap.exe"},
	} {
		name := c.folder + c.suffix
		content := must(os.ReadFile(filepath.Join(out, name)))
		if !strings.Contains(sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)) {
			t.Errorf("the checksum of %s is not in:\n%s", name, sums)
		}
		files := unpack(name, content)
		if f := files[c.folder+"/"+c.binary]; f.mode != 0o755 || string(f.content) != "code for "+c.platform {
			t.Errorf("%s has the command %q, of mode %v", name, f.content, f.mode)
		}
		for _, document := range []string{"LICENSE", "NOTICES.txt", "README.md", "CHANGELOG.md", "CITATION.cff", "docs/measures/norms.md"} {
			if len(files[c.folder+"/"+document].content) == 0 {
				t.Errorf("%s lacks %s", name, document)
			}
		}
	}
	for want, err := range map[string]error{
		"is not empty":     release(root, out, platforms, uncompiled),
		"unknown platform": release(root, t.TempDir(), []string{"linux"}, uncompiled),
		"top of a clone":   release(".", t.TempDir(), platforms, uncompiled),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoticesAreOfWhatIsLinked(t *testing.T) {
	text := string(must(notices(root, runtime.GOOS+"/"+runtime.GOARCH)))
	for part, want := range map[string]bool{
		"== Go: LICENSE": true, "== gorgonia.org/tensor ": true, "SIL OPEN FONT LICENSE": true, "THIRD_PARTY_LICENSES/": true,
		"licenses/ftl.txt": true, "pgregory.net/rapid": false, // only tests import rapid
	} {
		if strings.Contains(text, part) != want {
			t.Errorf("the notices have %q: %v", part, !want)
		}
	}
	if _, err := appendLicences(nil, "bare", fstest.MapFS{"license.go": {}, "README": {}}); err == nil {
		t.Error("a module without a licence was let through")
	}
}
