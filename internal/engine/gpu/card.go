// Package gpu is the back end that runs plans on an NVIDIA GPU. Matrix products go
// to cuBLAS, all else to the CUDA C in kernels, and a program is replayed as one
// CUDA graph.
package gpu

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

//go:embed kernels/*.cu
var kernelFiles embed.FS

// Source returns the CUDA C of all the kernels as one text, with common.cu first.
func Source() string {
	var text strings.Builder
	names, _ := fs.Glob(kernelFiles, "kernels/*.cu") // embedded files cannot fail
	for i, name := range append([]string{"kernels/common.cu"}, names...) {
		if content, _ := kernelFiles.ReadFile(name); i == 0 || name != "kernels/common.cu" {
			fmt.Fprintf(&text, "#line 1 %q\n%s", name, content)
		}
	}
	return text.String()
}

// KernelNames returns the kernels that Source defines, by KERNEL or by the macros of elementwise.cu.
func KernelNames() (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^(?:KERNEL |UNARY\(|BINARY\()(\w+)`).FindAllStringSubmatch(Source(), -1) {
		names = append(names, match[1])
	}
	return names
}

// A card is a GPU with the kernels loaded. Loading takes about a second, so a card is kept until the
// process ends, and shared by the back ends on that GPU.
type card struct {
	nvidia.Device
	driver  *nvidia.Driver
	blas    *nvidia.BLAS
	context nvidia.Context
	kernels map[string]nvidia.Function

	// exclusive is held to capture a graph. It is also held for the calls that synchronise the whole GPU,
	// since those would spoil another back end's capture.
	exclusive sync.Mutex
}

var cards struct {
	sync.Mutex
	byIndex map[int]*card
}

func cardAt(index int) (*card, error) {
	cards.Lock()
	defer cards.Unlock()
	if cards.byIndex[index] == nil {
		c, err := newCard(index)
		if err != nil {
			return nil, err
		}
		if cards.byIndex == nil {
			cards.byIndex = map[int]*card{}
		}
		cards.byIndex[index] = c
	}
	return cards.byIndex[index], nil
}

func newCard(index int) (*card, error) {
	driver, err := nvidia.LoadDriver()
	if err != nil {
		return nil, err
	}
	devices, err := driver.Devices()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(devices) {
		return nil, fmt.Errorf("there is no GPU %d: the driver sees %d, numbered from 0", index, len(devices))
	}
	c := &card{Device: devices[index], driver: driver, kernels: map[string]nvidia.Function{}}
	majors := driver.Majors(c.Capability)
	compiler, err := nvidia.LoadNVRTC(majors...)
	blas, err2 := nvidia.LoadBLAS(majors...)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	c.blas = blas
	image, err := compiler.CompileCached(Source(), c.Capability, cacheFolder())
	if err != nil {
		return nil, err
	}
	if err := driver.Check(driver.RetainContext(&c.context, c.Handle), "opening "+c.Name); err != nil {
		return nil, err
	}
	if err := c.withContext(func() error { return c.loadKernels(image) }); err != nil {
		driver.ReleaseContext(c.Handle)
		return nil, err
	}
	return c, nil
}

// cacheFolder returns where compiled kernels are kept, or "" if the user has no cache.
func cacheFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "gengap", "kernels")
}

func (c *card) loadKernels(image []byte) error {
	var module nvidia.Module
	if err := c.driver.Check(c.driver.LoadModule(&module, unsafe.Pointer(&image[0])), "loading the kernels"); err != nil {
		return err
	}
	for _, name := range KernelNames() {
		var f nvidia.Function
		if err := c.driver.Check(c.driver.GetFunction(&f, module, name), "loading the kernel "+name); err != nil {
			return err
		}
		c.kernels[name] = f
	}
	return nil
}

// withContext calls a function with the card's CUDA context current. A context belongs to a thread, so
// the goroutine is locked to its thread meanwhile.
func (c *card) withContext(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.Check(c.driver.PushContext(c.context), "entering its context"); err != nil {
		return err
	}
	defer c.driver.PopContext(new(nvidia.Context))
	return do()
}

// exclusively is withContext with the exclusive lock held.
func (c *card) exclusively(do func() error) error {
	c.exclusive.Lock()
	defer c.exclusive.Unlock()
	return c.withContext(do)
}
