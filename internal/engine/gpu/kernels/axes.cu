// These see a tensor as [outer, n, inner], and act on its middle.

// reduce gives [outer, parts, inner]: part p is the sum, or else the Euclidean
// norm, of positions p, p + parts, …. Parts are reduced again in the same way.
KERNEL reduce(int count, float *out, const float *in, int n, int inner, int parts, int norm) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(inner), part = at.next(parts);
  const float *column = in + wide(at.rest) * n * inner + j;
  double sum = 0;
#pragma unroll 16
  for (int k = part; k < n; k += parts) {
    const double x = column[k * inner];
    sum += norm ? x * x : x;
  }
  out[i] = norm ? sqrt(sum) : sum;
}

KERNEL repeat(int count, float *out, const float *in, int n, int inner) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(inner);
  at.next(n);
  out[i] = in[at.rest * inner + j];
}

// shift serves slicing and padding: out[o, k] = in[o, k + by], or 0 beyond in's run.
KERNEL shift(int count, float *out, const float *in, int out_run, int in_run, int by) {
  EACH(i, count);
  Digits at(i);
  const int k = at.next(out_run) + by;
  out[i] = k >= 0 && k < in_run ? in[at.rest * in_run + k] : 0;
}

// largest returns the index of the first of a row's largest values.
__device__ int largest(const float *row, int cols) {
  int top = 0;
  for (int j = 1; j < cols; j++)
    if (row[j] > row[top]) top = j;
  return top;
}

// log_softmax has a thread for each row. It takes ln(1 + Σ exp(x − max x)) over
// the other classes, so that a small loss keeps its relative precision.
KERNEL log_softmax(int rows, float *out, const float *in, int cols) {
  EACH(i, rows);
  const float *row = in + i * cols;
  const int top = largest(row, cols);
  const float peak = row[top];
  double others = peak - peak;  // NaN if the peak is not finite
  for (int j = 0; j < cols; j++)
    if (j != top) others += expf(row[j] - peak);
  const float log_sum = log1pf(float(others));
  for (int j = 0; j < cols; j++) out[i * cols + j] = row[j] - peak - log_sum;
}

KERNEL mistakes(int rows, float *out, const float *outputs, const float *targets, int cols) {
  EACH(i, rows);
  const float *row = outputs + i * cols;
  bool wrong = targets[i * cols + largest(row, cols)] == 0;
  for (int j = 0; j < cols; j++) wrong = wrong || row[j] != row[j];
  out[i] = wrong;
}
