// Every kernel is a map: thread i writes element i of the result, and threads
// never meet. So no sum's order depends on how they are scheduled, and the same
// source runs on a host as a plain loop.

#define KERNEL extern "C" __global__ void

// EACH names this thread's element, and ends the threads beyond the last.
#define EACH(i, count)                                                \
  if (blockIdx.x * blockDim.x + threadIdx.x >= unsigned(count)) return; \
  const int i = blockIdx.x * blockDim.x + threadIdx.x

typedef unsigned int word;
typedef unsigned long long wide;

// Digits takes an index apart, its fastest axis first.
struct Digits {
  unsigned rest;
  __device__ explicit Digits(int index) : rest(index) {}
  __device__ int next(int size) {
    const unsigned digit = rest % unsigned(size);
    rest /= unsigned(size);
    return digit;
  }
};
