// The real kernels, compiled for the host. The test writes both files that are included.
#include <math.h>

#include <cstring>
#include <map>
#include <tuple>

#include "standin.h"

namespace real {
static struct {
  unsigned x;
} blockIdx, blockDim, threadIdx;

#undef __global__
#undef __device__
#define __global__
#define __device__
#include "source.cu"
}  // namespace real

// A Reader takes arguments from a launch's buffer, each at its alignment.
struct Reader {
  const char *packed;
  size_t size, at = 0;

  template <class T>
  T next() {
    T value{};
    at = (at + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
    if (at <= size) memcpy(&value, packed + at - sizeof(T), sizeof(T));
    return value;
  }
};

template <class T>
static bool sound(T *pointer) {
  if (uintptr_t(pointer) % alignof(T)) return !fault("a kernel's pointer is not aligned");
  return !pointer || on_device(pointer, sizeof(T), "a kernel's pointer");
}

template <class T>
static bool sound(const T &) { return true; }

// Threads run last first, so that a kernel that relies on their order goes wrong.
template <auto kernel, class... Args>
static CUfunc_st adapt(void (*)(Args...)) {
  return {[](unsigned blocks, unsigned threads, const char *packed, size_t size) -> Work {
    Reader reader{packed, size};
    const std::tuple<Args...> args{reader.next<Args>()...};
    if (reader.at != size) return nullptr;
    return [=] {
      if (!std::apply([](auto... arg) { return (sound(arg) && ...); }, args)) return;
      real::blockDim.x = threads;
      for (real::blockIdx.x = blocks; real::blockIdx.x--;)
        for (real::threadIdx.x = threads; real::threadIdx.x--;) std::apply(kernel, args);
    };
  }};
}

CUfunction find_kernel(const std::string &name) {
  static std::map<std::string, CUfunc_st> all = {
#define NAMED(kernel) {#kernel, adapt<real::kernel>(real::kernel)},
#include "names.inc"
  };
  return all.count(name) ? &all[name] : nullptr;
}
