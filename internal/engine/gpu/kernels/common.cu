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

// The activations' formulas, which the elementwise and the fused kernels share.
__device__ float gate(float x, float by, float slope) { return by <= 0 ? slope * x + 0 : x; }
__device__ float normal_cdf(float x) { return erfcf(x * -0.70710678118654752f) / 2; }
__device__ float gelu_slope(float x) { return normal_cdf(x) + x * expf(x * x * -0.5f) * 0.39894228040143268f; }
