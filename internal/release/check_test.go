package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTypeCheckFindsWhatOnePlatformLacks(t *testing.T) {
	module := t.TempDir()
	err := os.CopyFS(module, fstest.MapFS{
		"go.mod":     {Data: []byte("module example.org/a\ngo 1.26\n")},
		"a.go":       {Data: []byte("package a\nimport \"math/bits\"\nfunc F() int { return bits.Len(size) }\n")},
		"a_linux.go": {Data: []byte("package a\nconst size = 1\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := typeCheck(module, "linux/arm64"); err != nil {
		t.Error(err)
	}
	if err := typeCheck(module, "windows/amd64"); err == nil || !strings.Contains(err.Error(), "undefined: size") {
		t.Errorf("for Windows: %v", err)
	}
}
