// Package nvidiatest gives tests the CUDA toolkits that they compile against.
package nvidiatest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Toolkit is a folder with NVRTC and the headers of the driver, cuBLAS and NVRTC.
type Toolkit struct{ Root, Include string }

const variable = "GENGAP_TEST_TOOLKITS"

// Toolkits returns those that GENGAP_TEST_TOOLKITS lists, or skips the test.
func Toolkits(t testing.TB) (all []Toolkit) {
	t.Helper()
	for _, root := range filepath.SplitList(os.Getenv(variable)) {
		headers, _ := filepath.Glob(filepath.Join(root, "targets", "*", "include", "cuda.h"))
		if len(headers) == 0 {
			t.Fatalf("%s, in %s, has no targets/*/include/cuda.h", root, variable)
		}
		all = append(all, Toolkit{root, filepath.Dir(headers[0])})
	}
	if len(all) == 0 {
		t.Skipf("this needs g++ and a CUDA toolkit in %s; see docs/cuda.md", variable)
	}
	return all
}

// Compile runs g++ with the toolkit's headers.
func (k Toolkit) Compile(args ...string) error {
	output, err := exec.Command("g++", append([]string{"-std=c++17", "-isystem", k.Include}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("g++: %w\n%.6000s", err, output)
	}
	return nil
}
