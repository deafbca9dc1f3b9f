// A stand-in for NVIDIA's driver and cuBLAS, built against their real headers. It
// runs the kernels on the host, and is strict where a GPU would be silent: work is
// done only when a stream is waited for, new memory holds NaN, and every range is checked.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

using Work = std::function<void()>;

struct CUfunc_st {
  // bind unpacks a launch's arguments, and gives no work if their size is wrong.
  std::function<Work(unsigned blocks, unsigned threads, const char *packed, size_t size)> bind;
};

extern std::recursive_mutex everything;

// fault records a misuse, and returns the code for it.
CUresult fault(const std::string &what, CUresult code = CUDA_ERROR_INVALID_VALUE);
bool has_context(const char *call);
// on_device records a fault unless the bytes lie within one allocation.
bool on_device(const void *at, size_t bytes, const char *use);
CUresult enqueue(CUstream stream, Work work);
CUfunction find_kernel(const std::string &name);
// count changes one of the numbers that tests read and set.
long long count(const std::string &name, long long by = 0);

#define IN_CONTEXT(failure)         \
  std::lock_guard lock(everything); \
  if (!has_context(__func__)) return failure
#define DRIVER_CALL IN_CONTEXT(CUDA_ERROR_INVALID_CONTEXT)
