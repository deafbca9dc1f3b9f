// Allocations and copies.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "standin.h"

// An Arena's allocations end just before a page that cannot be touched, and have
// poison on both sides, which must still be there when they are freed.
class Arena {
  struct Allocation {
    size_t bytes, mapped;
    char *start;
  };
  std::map<const char *, Allocation> live;
  const std::string counter;
  static constexpr char poison = '\xff';  // NaN, as a float or a double

 public:
  explicit Arena(std::string counter) : counter(counter) {}

  char *allocate(size_t bytes) {
    const size_t page = getpagesize(), padded = (bytes + 15) / 16 * 16, mapped = (padded / page + 2) * page;
    char *start = static_cast<char *>(mmap(nullptr, mapped + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start + mapped, page, PROT_NONE);
    memset(start, poison, mapped);
    live[start + mapped - padded] = {bytes, mapped, start};
    count(counter, bytes);
    return start + mapped - padded;
  }

  CUresult release(const void *address) {
    const auto found = live.find(static_cast<const char *>(address));
    if (found == live.end()) return fault("freeing what is not allocated");
    const auto [at, a] = *found;
    const auto intact = [](const char *from, const char *to) { return std::count(from, to, poison) == to - from; };
    if (!intact(a.start, at) || !intact(at + a.bytes, a.start + a.mapped)) fault("a write outside an allocation");
    munmap(a.start, a.mapped + getpagesize());
    live.erase(found), count(counter, -a.bytes);
    return CUDA_SUCCESS;
  }

  bool holds(const void *address, size_t bytes) const {
    const char *at = static_cast<const char *>(address);
    auto found = live.upper_bound(at);
    return found != live.begin() && (--found, at + bytes <= found->first + found->second.bytes);
  }
};

static Arena device("live bytes"), pinned("live pinned bytes");

bool on_device(const void *at, size_t bytes, const char *use) {
  const bool within = device.holds(at, bytes);
  if (!within) fault(std::string(use) + " is out of range");
  return within;
}

// Capturing a graph forbids the calls that may wait for the GPU.
extern thread_local int capturing;

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  DRIVER_CALL;
  *total = count("memory"), *free = *total - count("live bytes");
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *at, size_t bytes) {
  DRIVER_CALL;
  if (!bytes || capturing) return fault("allocating nothing, or within a capture");
  if (count("live bytes") + (long long)bytes > count("memory")) return CUDA_ERROR_OUT_OF_MEMORY;
  *at = CUdeviceptr(device.allocate(bytes));
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr at) {
  DRIVER_CALL;
  return capturing ? fault("freeing within a capture") : device.release((void *)at);
}

CUresult cuMemAllocHost(void **at, size_t bytes) {
  DRIVER_CALL;
  *at = pinned.allocate(bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *at) {
  DRIVER_CALL;
  return pinned.release(at);
}

// copy checks its ranges now and again when it is done. Memory of the host must be
// pinned, since the copy outlasts the call.
static CUresult copy(Arena &to_arena, void *to, Arena &from_arena, const void *from, size_t bytes, CUstream stream) {
  const auto sound = [=, &to_arena, &from_arena] {
    const bool apart = (char *)to + bytes <= from || (char *)from + bytes <= to;
    return (apart && to_arena.holds(to, bytes) && from_arena.holds(from, bytes)) || !fault("a copy is out of range");
  };
  if (!sound()) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(stream, [=] {
    if (sound()) memcpy(to, from, bytes);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  DRIVER_CALL;
  count("bytes in", bytes);
  return copy(device, (void *)to, pinned, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  DRIVER_CALL;
  count("bytes out", bytes);
  return copy(pinned, to, device, (void *)from, bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  DRIVER_CALL;
  return copy(device, (void *)to, device, (void *)from, bytes, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr at, unsigned word, size_t words, CUstream stream) {
  DRIVER_CALL;
  if (at % 4) return fault("words that are not aligned");
  return enqueue(stream, [=] {
    if (on_device((void *)at, 4 * words, "setting words")) std::fill_n((unsigned *)at, words, word);
  });
}
