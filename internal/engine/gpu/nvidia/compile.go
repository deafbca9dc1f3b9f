package nvidia

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

const dialect = "--std=c++17"

// Compile returns CUDA C as an image for Driver.LoadModule, with the compiler's
// warnings. The image is machine code, which any driver of NVRTC's major version
// loads. For a GPU that is newer than NVRTC it is PTX, which the driver finishes.
func (n *NVRTC) Compile(source string, capability Version) (image []byte, log string, err error) {
	arch, err := n.nearestArch(capability)
	if err != nil {
		return nil, "", err
	}
	target, size, fetch := "sm", n.CubinSize, n.Cubin
	if arch != capability.Arch() {
		target, size, fetch = "compute", n.PTXSize, n.PTX
	}
	var p Program
	if err := n.check(n.Create(&p, source, "kernels.cu", 0, nil, nil)); err != nil {
		return nil, "", err
	}
	defer n.Destroy(&p)

	var pinned runtime.Pinner
	defer pinned.Unpin()
	options := []*byte{&fmt.Appendf(nil, "--gpu-architecture=%s_%d\x00", target, arch)[0], &[]byte(dialect + "\x00")[0]}
	for _, option := range options {
		pinned.Pin(option)
	}
	failure := n.check(n.Build(p, int32(len(options)), &options[0]))
	text, err := n.output(p, n.LogSize, n.Log)
	log = goString(&text[0])
	if failure != nil {
		return nil, log, fmt.Errorf("%w\n%s", failure, log)
	}
	image, err2 := n.output(p, size, fetch)
	return image, log, cmp.Or(err, err2)
}

// output fetches one of a program's products, and ends it with a zero.
func (n *NVRTC) output(p Program, size func(Program, *uint64) NVRTCError, fetch func(Program, *byte) NVRTCError) ([]byte, error) {
	var length uint64
	err := n.check(size(p, &length))
	content := make([]byte, length+1)
	if err == nil {
		err = n.check(fetch(p, &content[0]))
	}
	return content, err
}

// nearestArch returns the newest architecture that NVRTC knows and the GPU runs.
func (n *NVRTC) nearestArch(capability Version) (int, error) {
	var count int32
	if err := n.check(n.ArchCount(&count)); err != nil {
		return 0, err
	}
	archs := make([]int32, count+1)
	if err := n.check(n.Archs(&archs[0])); err != nil {
		return 0, err
	}
	for _, arch := range slices.Backward(archs[:count]) { // NVRTC lists them in rising order.
		if int(arch) <= capability.Arch() {
			return int(arch), nil
		}
	}
	return 0, fmt.Errorf("a GPU of compute capability %v is too old for NVRTC %v, which begins at %.1f; use another --device",
		capability, n.Version, float64(archs[0])/10)
}

// CompileCached is Compile with a cache of images in a folder. Each file begins with its image's
// checksum. If the folder cannot be read or written, the source is simply compiled again.
func (n *NVRTC) CompileCached(source string, capability Version, folder string) ([]byte, error) {
	path := filepath.Join(folder, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n.Version, capability, dialect, source))))
	if kept, _ := os.ReadFile(path); folder != "" && len(kept) > sha256.Size {
		image := bytes.Clone(kept[sha256.Size:])
		if sha256.Sum256(image) == [sha256.Size]byte(kept) {
			return image, nil
		}
	}
	image, _, err := n.Compile(source, capability)
	if sum := sha256.Sum256(image); err == nil && folder != "" && os.MkdirAll(folder, 0o755) == nil {
		_ = atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(slices.Concat(sum[:], image))
			return err
		})
	}
	return image, err
}
