package nvidia

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// PathVariable names the folders that alone are searched for cuBLAS and NVRTC, if it is set.
const PathVariable = "GENGAP_CUDA_PATH"

// system is a special folder in a search path. It stands for wherever the system's loader looks.
const system = ""

const onWindows = runtime.GOOS == "windows"

// A library is a shared library's file name. companion, unless it is empty, is the prefix of the name
// of another file in the same folder that must be loaded first.
type library struct{ file, companion string }

func driverLibrary() library {
	if onWindows {
		return library{file: "nvcuda.dll"}
	}
	return library{file: "libcuda.so.1"}
}

func blasLibrary(major int) library {
	if onWindows {
		return library{fmt.Sprintf("cublas64_%d.dll", major), fmt.Sprint("cublasLt64_", major)}
	}
	return library{fmt.Sprint("libcublas.so.", major), fmt.Sprint("libcublasLt.so.", major)}
}

func nvrtcLibrary(major int) library {
	if onWindows {
		return library{fmt.Sprintf("nvrtc64_%d0_0.dll", major), fmt.Sprint("nvrtc-builtins64_", major)}
	}
	return library{fmt.Sprint("libnvrtc.so.", major), fmt.Sprint("libnvrtc-builtins.so.", major)}
}

// listed returns the folders in an environment variable that is a list like PATH.
func listed(variable string) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv(variable)), func(folder string) bool { return folder == "" })
}

// under returns the folders below the roots that match some patterns. The roots are taken literally.
func under(roots []string, patterns ...string) (folders []string) {
	for _, root := range roots {
		for _, pattern := range patterns {
			folders = append(folders, matching(root, strings.Split(pattern, "/"))...)
		}
	}
	return folders
}

// matching returns the paths below root whose parts match the patterns in parts. It lists names in
// reverse order, which usually puts the newest version first.
func matching(root string, parts []string) (paths []string) {
	if len(parts) == 0 || parts[0] == "." {
		return []string{root}
	}
	entries, _ := os.ReadDir(root) // a place that is not there has nothing
	for _, entry := range slices.Backward(entries) {
		if ok, _ := filepath.Match(parts[0], entry.Name()); ok {
			paths = append(paths, matching(filepath.Join(root, entry.Name()), parts[1:])...)
		}
	}
	return paths
}

// Where libraries lie within a toolkit or a conda environment, and within Python's packages.
var (
	inToolkit  = []string{".", "lib64", "lib", "targets/*/lib", "bin/x64", "bin", "Library/bin/x64", "Library/bin"}
	inPackages = []string{"nvidia/*/lib", "nvidia/*/bin/x86_64", "nvidia/*/bin", "torch/lib"}
)

func driverFolders() []string {
	return append(under(listed(PathVariable), inToolkit...), system, "/usr/lib/wsl/lib", "/usr/local/nvidia/lib64")
}

// toolkitFolders returns where cuBLAS and NVRTC may be, in order of preference.
func toolkitFolders() []string {
	if chosen := listed(PathVariable); len(chosen) > 0 {
		return under(chosen, inToolkit...)
	}
	toolkits := slices.Concat(listed("CUDA_HOME"), listed("CUDA_PATH"), listed("CONDA_PREFIX"),
		under([]string{"/usr/local", "/opt"}, "cuda", "cuda-*"))
	packages := slices.Concat(under(pythonPrefixes(), "lib*/python3*/site-packages", "lib/python3*/dist-packages", "Lib/site-packages"),
		under(listed("APPDATA"), "Python/Python3*/site-packages"))
	folders := slices.Concat([]string{system}, under(toolkits, inToolkit...), under(packages, inPackages...))
	if onWindows {
		folders = append(folders, slices.DeleteFunc(listed("PATH"), func(folder string) bool { return !filepath.IsAbs(folder) })...)
	}
	return folders
}

// pythonPrefixes returns the places under which pip installs.
func pythonPrefixes() []string {
	prefixes := slices.Concat(listed("VIRTUAL_ENV"), listed("CONDA_PREFIX"))
	for _, name := range []string{"python3", "python"} {
		if python, err := exec.LookPath(name); err == nil {
			prefixes = append(prefixes, filepath.Dir(python), filepath.Dir(filepath.Dir(python)))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, under([]string{home}, ".local", ".pyenv/versions/*")...)
	}
	return append(prefixes, "/usr/local")
}
