// Package nvidia finds NVIDIA's driver, cuBLAS and NVRTC at run time, and binds
// the few of their functions that gengap calls. It takes CUDA 12 and 13.
//
// A field's tag is its symbol in the library. A test holds every signature and
// constant here to the real headers.
package nvidia

import "unsafe"

// The statuses of the three libraries. Zero is success in each.
type (
	Result     uint32 // CUresult
	Status     uint32 // cublasStatus_t
	NVRTCError uint32 // nvrtcResult
)

// Handles, which only the libraries look into.
type (
	Context   uintptr
	Module    uintptr
	Function  uintptr
	Stream    uintptr
	Graph     uintptr
	GraphExec uintptr
	Handle    uintptr // of cuBLAS
	Program   uintptr // of NVRTC
)

// An Address is a place in a GPU's memory.
type Address uint64

// An Enum is a value of one of C's enumerations.
type Enum uint32

// Constants of the driver.
const (
	OutOfMemory          Result = 2
	StubLibrary          Result = 34
	DeviceUnavailable    Result = 46
	NoDevice             Result = 100
	UnsupportedPTX       Result = 222
	SystemDriverMismatch Result = 803

	CapabilityMajor    Enum = 75
	CapabilityMinor    Enum = 76
	CaptureThreadLocal Enum = 1

	StreamNonBlocking = 1

	LaunchEnd           = 0
	LaunchBufferPointer = 1
	LaunchBufferSize    = 2
)

// Constants of cuBLAS.
const (
	AllocFailed Status = 3

	Plain        Enum = 0
	Transposed   Enum = 1
	LowerHalf    Enum = 0
	PedanticMath Enum = 2
	TF32Math     Enum = 3
)

// Driver is libcuda. But for Init, the errors and the device queries, a call needs a
// current context on its thread.
type Driver struct {
	Path    string
	Version Version // the newest CUDA that it runs

	Init           func(flags uint32) Result                               `c:"cuInit"`
	GetVersion     func(version *int32) Result                             `c:"cuDriverGetVersion"`
	GetErrorString func(of Result, text **byte) Result                     `c:"cuGetErrorString"`
	DeviceCount    func(count *int32) Result                               `c:"cuDeviceGetCount"`
	DeviceGet      func(device *int32, index int32) Result                 `c:"cuDeviceGet"`
	DeviceName     func(name *byte, size, device int32) Result             `c:"cuDeviceGetName"`
	DeviceFact     func(value *int32, attribute Enum, device int32) Result `c:"cuDeviceGetAttribute"`
	DeviceMemory   func(bytes *uint64, device int32) Result                `c:"cuDeviceTotalMem_v2"`
	RetainContext  func(context *Context, device int32) Result             `c:"cuDevicePrimaryCtxRetain"`
	ReleaseContext func(device int32) Result                               `c:"cuDevicePrimaryCtxRelease_v2"`
	PushContext    func(context Context) Result                            `c:"cuCtxPushCurrent_v2"`
	PopContext     func(context *Context) Result                           `c:"cuCtxPopCurrent_v2"`
	LoadModule     func(module *Module, image unsafe.Pointer) Result       `c:"cuModuleLoadData"`
	GetFunction    func(f *Function, module Module, name string) Result    `c:"cuModuleGetFunction"`

	MemoryInfo func(free, total *uint64) Result                                     `c:"cuMemGetInfo_v2"`
	Alloc      func(at *Address, bytes uint64) Result                               `c:"cuMemAlloc_v2"`
	Free       func(at Address) Result                                              `c:"cuMemFree_v2"`
	AllocHost  func(at *unsafe.Pointer, bytes uint64) Result                        `c:"cuMemAllocHost_v2"`
	FreeHost   func(at unsafe.Pointer) Result                                       `c:"cuMemFreeHost"`
	SetWords   func(at Address, word uint32, count uint64, s Stream) Result         `c:"cuMemsetD32Async"`
	CopyIn     func(to Address, from unsafe.Pointer, bytes uint64, s Stream) Result `c:"cuMemcpyHtoDAsync_v2"`
	CopyOut    func(to unsafe.Pointer, from Address, bytes uint64, s Stream) Result `c:"cuMemcpyDtoHAsync_v2"`
	CopyWithin func(to, from Address, bytes uint64, s Stream) Result                `c:"cuMemcpyDtoDAsync_v2"`

	CreateStream  func(s *Stream, flags uint32) Result                `c:"cuStreamCreate"`
	DestroyStream func(s Stream) Result                               `c:"cuStreamDestroy_v2"`
	Synchronize   func(s Stream) Result                               `c:"cuStreamSynchronize"`
	BeginCapture  func(s Stream, mode Enum) Result                    `c:"cuStreamBeginCapture_v2"`
	EndCapture    func(s Stream, graph *Graph) Result                 `c:"cuStreamEndCapture"`
	DestroyGraph  func(graph Graph) Result                            `c:"cuGraphDestroy"`
	Instantiate   func(exec *GraphExec, g Graph, flags uint64) Result `c:"cuGraphInstantiateWithFlags"`
	LaunchGraph   func(exec GraphExec, s Stream) Result               `c:"cuGraphLaunch"`
	DestroyExec   func(exec GraphExec) Result                         `c:"cuGraphExecDestroy"`

	LaunchKernel func(f Function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32,
		s Stream, params, extra *uintptr) Result `c:"cuLaunchKernel"`
}

// BLAS is cuBLAS, whose matrices are stored column by column.
type BLAS struct {
	Path string

	Create       func(h *Handle) Status                          `c:"cublasCreate_v2"`
	Destroy      func(h Handle) Status                           `c:"cublasDestroy_v2"`
	SetStream    func(h Handle, s Stream) Status                 `c:"cublasSetStream_v2"`
	SetWorkspace func(h Handle, at Address, bytes uint64) Status `c:"cublasSetWorkspace_v2"`
	SetMathMode  func(h Handle, mode Enum) Status                `c:"cublasSetMathMode"`
	StatusString func(s Status) string                           `c:"cublasGetStatusString"`

	Sgemm func(h Handle, opA, opB Enum, m, n, k int32, alpha *float32, a Address, lda int32, b Address, ldb int32,
		beta *float32, c Address, ldc int32) Status `c:"cublasSgemm_v2"`
	SgemmBatched func(h Handle, opA, opB Enum, m, n, k int32, alpha *float32, a Address, lda int32, strideA int64,
		b Address, ldb int32, strideB int64, beta *float32, c Address, ldc int32, strideC int64, count int32,
	) Status `c:"cublasSgemmStridedBatched"`
	Dsyrk func(h Handle, half, op Enum, n, k int32, alpha *float64, a Address, lda int32,
		beta *float64, c Address, ldc int32) Status `c:"cublasDsyrk_v2"`
}

// NVRTC is the compiler of CUDA C. It needs no GPU.
type NVRTC struct {
	Path    string
	Version Version

	GetVersion  func(major, minor *int32) NVRTCError                    `c:"nvrtcVersion"`
	ErrorString func(e NVRTCError) string                               `c:"nvrtcGetErrorString"`
	ArchCount   func(count *int32) NVRTCError                           `c:"nvrtcGetNumSupportedArchs"`
	Archs       func(archs *int32) NVRTCError                           `c:"nvrtcGetSupportedArchs"`
	Destroy     func(p *Program) NVRTCError                             `c:"nvrtcDestroyProgram"`
	Build       func(p Program, count int32, options **byte) NVRTCError `c:"nvrtcCompileProgram"`
	LogSize     func(p Program, size *uint64) NVRTCError                `c:"nvrtcGetProgramLogSize"`
	Log         func(p Program, log *byte) NVRTCError                   `c:"nvrtcGetProgramLog"`
	CubinSize   func(p Program, size *uint64) NVRTCError                `c:"nvrtcGetCUBINSize"`
	Cubin       func(p Program, cubin *byte) NVRTCError                 `c:"nvrtcGetCUBIN"`
	PTXSize     func(p Program, size *uint64) NVRTCError                `c:"nvrtcGetPTXSize"`
	PTX         func(p Program, ptx *byte) NVRTCError                   `c:"nvrtcGetPTX"`

	Create func(p *Program, source, name string, headerCount int32, headers, headerNames **byte,
	) NVRTCError `c:"nvrtcCreateProgram"`
}
