package nvidia

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/gpu/nvidia/nvidiatest"
)

// Each Go type becomes a pattern, which a C type must fit. Address fits a CUdeviceptr,
// or in cuBLAS any pointer; Enum fits any enumeration.
const patterns = `
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>
#include <cstdint>
#include <string_view>
#include <type_traits>
using namespace std;
template <class T> struct Is { template <class C> static constexpr bool fits = is_same_v<remove_const_t<C>, T>; };
template <class T> struct Integer {
  template <class C> static constexpr bool fits = is_integral_v<C> && sizeof(C) == sizeof(T) && is_signed_v<C> == is_signed_v<T>;
};
template <class P> struct To { template <class C> static constexpr bool fits = is_pointer_v<C> && P::template fits<remove_pointer_t<C>>; };
struct Enum { template <class C> static constexpr bool fits = is_enum_v<C> && sizeof(C) == 4; };
struct OnDevice { template <class C> static constexpr bool fits = is_pointer_v<C> && sizeof(C) == 8; };
template <class R, class... Ps> struct Function {
  template <class CR, class... Cs> static constexpr bool fits(CR (*)(Cs...)) {
    if constexpr (sizeof...(Cs) != sizeof...(Ps)) return false;
    else return R::template fits<CR> && (Ps::template fits<Cs> && ...);
  }
};
#define TEXT(name) #name
#define EXPANDED(name) string_view(TEXT(name))
static_assert(sizeof(CUresult) == 4 && sizeof(cublasStatus_t) == 4 && sizeof(nvrtcResult) == 4 && sizeof(CUdeviceptr) == 8);
static_assert(CUDA_SUCCESS == 0 && CUBLAS_STATUS_SUCCESS == 0 && NVRTC_SUCCESS == 0 && is_same_v<CUstream, cudaStream_t>);
`

var cTypes = map[string]string{
	"Result": "Is<CUresult>", "Status": "Is<cublasStatus_t>", "NVRTCError": "Is<nvrtcResult>", "Enum": "Enum",
	"Context": "Is<CUcontext>", "Module": "Is<CUmodule>", "Function": "Is<CUfunction>", "Stream": "Is<CUstream>",
	"Graph": "Is<CUgraph>", "GraphExec": "Is<CUgraphExec>", "Handle": "Is<cublasHandle_t>", "Program": "Is<nvrtcProgram>",
	"Address": "Is<CUdeviceptr>", "Pointer": "To<Is<void>>", "uintptr": "To<Is<void>>", "string": "To<Is<char>>", "uint8": "Is<char>",
	"int32": "Integer<int32_t>", "int64": "Integer<int64_t>", "uint32": "Integer<uint32_t>", "uint64": "Integer<uint64_t>",
	"float32": "Is<float>", "float64": "Is<double>",
}

func pattern(t reflect.Type, symbol string) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return "To<" + pattern(t.Elem(), symbol) + ">"
	case t.Name() == "Address" && strings.HasPrefix(symbol, "cublas"):
		return "OnDevice"
	}
	return cTypes[t.Name()]
}

// signatures also wants each symbol to be the one that a C program gets today for its plain name.
func signatures(apis ...any) (text string) {
	for _, api := range apis {
		for field := range reflect.TypeOf(api).Fields() {
			symbol := field.Tag.Get("c")
			if field.Type.Kind() != reflect.Func {
				continue
			}
			parts := []string{pattern(field.Type.Out(0), symbol)}
			for in := range field.Type.Ins() {
				parts = append(parts, pattern(in, symbol))
			}
			text += fmt.Sprintf("static_assert(Function<%s>::fits(%s), %[2]q);\n", strings.Join(parts, ", "), symbol)
			text += fmt.Sprintf("static_assert(EXPANDED(%s) == %q);\n", strings.TrimSuffix(symbol, "_v2"), symbol)
		}
	}
	return text
}

var cConstants = map[string]string{
	"OutOfMemory": "CUDA_ERROR_OUT_OF_MEMORY", "StubLibrary": "CUDA_ERROR_STUB_LIBRARY", "NoDevice": "CUDA_ERROR_NO_DEVICE",
	"DeviceUnavailable": "CUDA_ERROR_DEVICE_UNAVAILABLE", "UnsupportedPTX": "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
	"SystemDriverMismatch": "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
	"CapabilityMajor":      "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", "CapabilityMinor": "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
	"CaptureThreadLocal": "CU_STREAM_CAPTURE_MODE_THREAD_LOCAL", "StreamNonBlocking": "CU_STREAM_NON_BLOCKING",
	"LaunchEnd": "CU_LAUNCH_PARAM_END_AS_INT", "LaunchBufferPointer": "CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT",
	"LaunchBufferSize": "CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT",
	"AllocFailed":      "CUBLAS_STATUS_ALLOC_FAILED", "Plain": "CUBLAS_OP_N", "Transposed": "CUBLAS_OP_T", "LowerHalf": "CUBLAS_FILL_MODE_LOWER",
	"PedanticMath": "CUBLAS_PEDANTIC_MATH", "TF32Math": "CUBLAS_TF32_TENSOR_OP_MATH",
}

// constants reads api.go, so that none can be left out.
func constants(t *testing.T) (text string) {
	file, err := parser.ParseFile(token.NewFileSet(), "api.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			name := spec.Names[0].Name
			text += fmt.Sprintf("static_assert(%s == %s, %q);\n", cConstants[name], spec.Values[0].(*ast.BasicLit).Value, name)
		}
	}
	if got := strings.Count(text, "\n"); got != len(cConstants) {
		t.Fatalf("api.go has %d constants, and the test knows %d", got, len(cConstants))
	}
	return text
}

func check(t *testing.T, toolkit nvidiatest.Toolkit, assertions string) error {
	path := filepath.Join(t.TempDir(), "check.cpp")
	if err := os.WriteFile(path, []byte(patterns+assertions), 0o644); err != nil {
		t.Fatal(err)
	}
	return toolkit.Compile("-fsyntax-only", path)
}

func TestBindingsFitTheHeaders(t *testing.T) {
	for _, toolkit := range nvidiatest.Toolkits(t) {
		if err := check(t, toolkit, signatures(Driver{}, BLAS{}, NVRTC{})+constants(t)); err != nil {
			t.Errorf("%s: %v", toolkit.Root, err)
		}
	}
}

func TestWrongBindingsDoNotFit(t *testing.T) {
	err := check(t, nvidiatest.Toolkits(t)[0], signatures(struct {
		Narrow  func(*Address, uint32) Result  `c:"cuMemAlloc_v2"`
		Short   func() Result                  `c:"cuInit"`
		Swapped func(Stream, GraphExec) Result `c:"cuGraphLaunch"`
		Former  func(Address) Result           `c:"cuMemFree"`
	}{}))
	if err == nil || strings.Count(err.Error(), "static assertion failed") != 4 {
		t.Errorf("want four failures, and got %v", err)
	}
}
