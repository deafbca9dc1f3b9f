// The ops of transformers, whose formulas are in package ops.

// swap_axes turns [outer, a, b, inner] into [outer, b, a, inner].
KERNEL swap_axes(int count, float *out, const float *in, int a, int b, int inner) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(inner), p = at.next(a), q = at.next(b);
  out[i] = in[((at.rest * a + p) * b + q) * inner + j];
}

// The next four have a thread for each row.

KERNEL softmax(int rows, float *out, const float *in, int cols, float scale) {
  EACH(i, rows);
  const float *x = in + i * cols;
  float top = x[0];
  for (int j = 1; j < cols; j++) top = x[j] > top ? x[j] : top;
  double sum = 0;
  for (int j = 0; j < cols; j++) sum += expf((x[j] - top) * scale);
  for (int j = 0; j < cols; j++) out[i * cols + j] = expf((x[j] - top) * scale) / float(sum);
}

KERNEL softmax_grad(int rows, float *out, const float *g, const float *y, int cols, float scale) {
  EACH(i, rows);
  const int first = i * cols, end = first + cols;
  double dot = 0;
  for (int k = first; k < end; k++) dot += g[k] * y[k];
  for (int k = first; k < end; k++) out[k] = (g[k] - float(dot)) * scale * y[k];
}

// A Standard takes a row's elements to (x − mean)·factor.
struct Standard {
  float mean, factor;
  __device__ Standard(const float *x, int cols, float epsilon) {
    double sum = 0, squares = 0;
    for (int j = 0; j < cols; j++) sum += x[j];
    mean = sum / cols;
    for (int j = 0; j < cols; j++) squares += (x[j] - mean) * (x[j] - mean);
    factor = 1 / sqrt(squares / cols + epsilon);
  }
  __device__ float of(float x) const { return (x - mean) * factor; }
};

KERNEL standardise(int rows, float *out, const float *x, int cols, float epsilon) {
  EACH(i, rows);
  const Standard y(x + i * cols, cols, epsilon);
  for (int k = i * cols; k < (i + 1) * cols; k++) out[k] = y.of(x[k]);
}

KERNEL standardise_grad(int rows, float *out, const float *g, const float *x, int cols, float epsilon) {
  EACH(i, rows);
  const int first = i * cols, end = first + cols;
  const Standard y(x + first, cols, epsilon);
  double sum = 0, dot = 0;
  for (int k = first; k < end; k++) {
    sum += g[k];
    dot += g[k] * y.of(x[k]);
  }
  const float mean = sum / cols, along = dot / cols;
  for (int k = first; k < end; k++) out[k] = (g[k] - mean - y.of(x[k]) * along) * y.factor;
}

KERNEL lookup(int count, float *out, const float *table, const float *tokens, int size, int width) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(width);
  const float token = tokens[at.rest];
  out[i] = token >= 0 && token < size && token == int(token) ? table[int(token) * width + j] : sqrtf(-1.0f);
}

// lookup_grad has each thread go through all the tokens, since threads never meet.
KERNEL lookup_grad(int count, float *out, const float *g, const float *tokens, int length, int width) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(width);
  double sum = 0;
  for (int k = 0; k < length; k++)
    if (tokens[k] == at.rest) sum += g[k * width + j];
  out[i] = sum;
}
