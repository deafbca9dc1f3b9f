package gpu

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

// Backend implements backend.Accelerator. It queues all its work on one CUDA stream, so the work runs
// in order.
type Backend struct {
	*card
	threads int
	stream  nvidia.Stream
	handle  nvidia.Handle
	err     error

	heap
	staging   staging
	workspace *buffer[float32] // of cuBLAS
	scratch   [scratchRoles]*buffer[float32]
	tables    map[tableKey]tableRef
}

var _ backend.Accelerator = (*Backend)(nil)

// workspaceFloats is the 32 MB that cuBLAS asks for on the largest GPUs. Given a workspace of its own,
// cuBLAS allocates nothing within a graph, and gives the same bits each time.
const workspaceFloats = 8 << 20

// Open starts a back end on the GPU with an index. It uses so many of the host's threads to read data.
func Open(index int, tf32 bool, threads int) (*Backend, error) {
	c, err := cardAt(index)
	if err != nil {
		return nil, err
	}
	b := &Backend{card: c, threads: max(threads, 1), tables: map[tableKey]tableRef{}}
	if err := b.start(tf32); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Backend) start(tf32 bool) (err error) {
	if err := b.exclusively(b.createHandles); err != nil {
		return err
	}
	if b.workspace, err = allocate[float32](b, workspaceFloats); err != nil {
		return err
	}
	// The default mode would let a variable of the environment lower the precision.
	mode := nvidia.PedanticMath
	if tf32 {
		mode = nvidia.TF32Math
	}
	return b.withContext(func() error {
		return b.blas.Check(cmp.Or(
			b.blas.SetStream(b.handle, b.stream), // first, as it resets the workspace
			b.blas.SetWorkspace(b.handle, b.workspace.at, 4*workspaceFloats), b.blas.SetMathMode(b.handle, mode),
		), "setting it up")
	})
}

func (b *Backend) createHandles() error {
	if err := b.driver.Check(b.driver.CreateStream(&b.stream, nvidia.StreamNonBlocking), "making a stream"); err != nil {
		return err
	}
	var pinned unsafe.Pointer
	if err := b.driver.Check(b.driver.AllocHost(&pinned, stagingBytes), "pinning memory of the host"); err != nil {
		return err
	}
	b.staging.bytes = unsafe.Slice((*byte)(pinned), stagingBytes)
	return b.blas.Check(b.blas.Create(&b.handle), "starting it")
}

var errClosed = errors.New("the GPU's back end has been closed")

// Close implements backend.Backend. What cannot be freed on a failed GPU goes with the process.
func (b *Backend) Close() {
	if errors.Is(b.err, errClosed) {
		return
	}
	b.err = errClosed
	_ = b.exclusively(func() error {
		if b.stream == 0 {
			return nil
		}
		b.driver.Synchronize(b.stream)
		if b.handle != 0 {
			b.blas.Destroy(b.handle)
		}
		b.releaseAll()
		if b.staging.bytes != nil {
			b.driver.FreeHost(unsafe.Pointer(&b.staging.bytes[0]))
		}
		b.driver.DestroyStream(b.stream)
		return nil
	})
}

// Err implements backend.Backend.
func (b *Backend) Err() error { return b.err }

// Memory implements backend.Accelerator.
func (b *Backend) Memory() int64 { return b.Device.Memory }

// do runs work with the context current, and records its failure. After a failure it runs nothing,
// since no buffer can be trusted.
func (b *Backend) do(work func() error) error {
	if b.err == nil {
		b.err = b.withContext(work)
	}
	return b.err
}

// wait returns when all the queued work is done. The context must be current.
func (b *Backend) wait() error {
	b.staging.used = 0
	return b.driver.Check(b.driver.Synchronize(b.stream), "computing")
}
