// cuBLAS, by the definitions in its manual.
#include "standin.h"

struct cublasContext {
  CUstream stream = nullptr;
  void *workspace = nullptr;
};

#define BLAS_CALL IN_CONTEXT(CUBLAS_STATUS_NOT_INITIALIZED)

static cublasStatus_t refuse(const std::string &what) { return fault(what), CUBLAS_STATUS_INVALID_VALUE; }

const char *cublasGetStatusString(cublasStatus_t) { return "the stand-in refused"; }

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  BLAS_CALL;
  *handle = new cublasContext, count("live handles", 1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  BLAS_CALL;
  delete handle, count("live handles", -1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  BLAS_CALL;
  *handle = {stream, nullptr};  // as the real one does, it forgets the workspace
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *at, size_t bytes) {
  BLAS_CALL;
  handle->workspace = at;
  return on_device(at, bytes, "the workspace") ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t mode) {
  BLAS_CALL;
  count("tf32", (mode == CUBLAS_TF32_TENSOR_OP_MATH) - count("tf32"));
  return CUBLAS_STATUS_SUCCESS;
}

// A Matrix is op(A), with A stored column by column.
template <class T>
struct Matrix {
  T *data;
  int rows, cols, leading;
  cublasOperation_t op = CUBLAS_OP_N;

  T &operator()(int i, int j) const { return op == CUBLAS_OP_N ? data[i + size_t(j) * leading] : data[j + size_t(i) * leading]; }
  bool valid() const { return rows > 0 && cols > 0 && leading >= (op == CUBLAS_OP_N ? rows : cols); }
  bool allocated() const { return on_device(data, (&(*this)(rows - 1, cols - 1) - data + 1) * sizeof(T), "a matrix"); }
};

// multiply queues C = alpha·A·B + beta·C, on one triangle unless half is FULL. With a beta of 0, C is not read.
template <class T>
static cublasStatus_t multiply(cublasHandle_t handle, T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c,
                               cublasFillMode_t half = CUBLAS_FILL_MODE_FULL) {
  if (!a.valid() || !b.valid() || !c.valid()) return refuse("a matrix is empty, or its leading dimension too short");
  if (!handle->workspace) return refuse("a product without a workspace, which need not repeat its bits");
  const auto work = [=] {
    if (!a.allocated() || !b.allocated() || !c.allocated() || !on_device(handle->workspace, 1, "the workspace")) return;
    const int m = c.rows, depth = a.cols;
    std::vector<double> left(size_t(m) * depth), column(m);
    for (int k = 0; k < depth; k++)
      for (int i = 0; i < m; i++) left[size_t(k) * m + i] = a(i, k);
    for (int j = 0; j < c.cols; j++) {
      std::fill(column.begin(), column.end(), 0);
      for (int k = 0; k < depth; k++) {
        const double right = b(k, j), *from = &left[size_t(k) * m];
        for (int i = 0; i < m; i++) column[i] += from[i] * right;
      }
      for (int i = half == CUBLAS_FILL_MODE_LOWER ? j : 0; i < (half == CUBLAS_FILL_MODE_UPPER ? j + 1 : m); i++)
        c(i, j) = alpha * column[i] + (beta == 0 ? 0 : beta * c(i, j));
    }
  };
  return enqueue(handle->stream, work) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const float *alpha,
                           const float *a, int lda, const float *b, int ldb, const float *beta, float *c, int ldc) {
  BLAS_CALL;
  return multiply<float>(handle, *alpha, {a, m, k, lda, op_a}, {b, k, n, ldb, op_b}, *beta, {c, m, n, ldc});
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                                         const float *alpha, const float *a, int lda, long long stride_a, const float *b, int ldb,
                                         long long stride_b, const float *beta, float *c, int ldc, long long stride_c, int products) {
  BLAS_CALL;
  if (stride_c < (long long)ldc * n) return refuse("the results of a batch overlap");
  for (int i = 0; i < products; i++)
    if (auto status = cublasSgemm(handle, op_a, op_b, m, n, k, alpha, a + i * stride_a, lda, b + i * stride_b, ldb, beta, c + i * stride_c, ldc))
      return status;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDsyrk(cublasHandle_t handle, cublasFillMode_t half, cublasOperation_t op, int n, int k, const double *alpha,
                           const double *a, int lda, const double *beta, double *c, int ldc) {
  BLAS_CALL;
  const cublasOperation_t other = op == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N;
  return multiply<double>(handle, *alpha, {a, n, k, lda, op}, {a, k, n, lda, other}, *beta, {c, n, n, ldc}, half);
}
