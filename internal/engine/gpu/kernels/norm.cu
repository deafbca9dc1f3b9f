// The kernels of batch normalisation see a tensor as [rows, channels]. Their formulas are
// those of backend.FusedNormalise and backend.FusedCentredSums, and an absent input is null.

enum Activation { no_activation, relu_activation, gelu_activation, relu_by_output };  // as kernel.Activation

KERNEL normalise(int count, float *out, const float *x, const float *centre, const float *gain, const float *shift,
                 const float *addend, const float *addend_gain, int channels, int activation, float slope) {
  EACH(i, count);
  const int c = Digits(i).next(channels);
  float z = fmaf(x[i] - centre[c], gain[c], shift[c]);
  if (addend) z += fmaf(addend[i], addend_gain ? addend_gain[c] : 1, 0);  // rounded first, as by a kernel of its own
  out[i] = activation == relu_activation ? gate(z, z, slope) : activation == gelu_activation ? z * normal_cdf(z) : z;
}

// squared_deviations gives [parts, channels]: part p is Σ (x − mean)² over rows p, p + parts, ….
KERNEL squared_deviations(int count, float *out, int rows, int channels, int parts, const float *x, const float *sums) {
  EACH(i, count);
  Digits at(i);
  const int c = at.next(channels);
  const float mean = sums[c] / rows;
  double squares = 0;
  for (int row = at.rest; row < rows; row += parts) {
    const float d = x[row * channels + c] - mean;
    squares += d * d;
  }
  out[i] = squares;
}

// centred_sums gives [parts, 2, channels], with the same parts.
KERNEL centred_sums(int count, float *out, int rows, int channels, int parts, float *h, const float *g, const float *addend,
                    const float *x, const float *y, const float *centre, const float *gain, const float *shift,
                    int activation, float slope) {
  EACH(i, count);
  Digits at(i);
  const int c = at.next(channels), part = at.rest;
  double sum = 0, dot = 0;
  for (int row = part; row < rows; row += parts) {
    const int k = row * channels + c;
    const float centred = x[k] - centre[c];
    float term = addend ? g[k] + addend[k] : g[k];
    if (activation != no_activation) {
      const float z = y ? y[k] : fmaf(centred, gain[c], shift[c]);
      h[k] = term = activation == gelu_activation ? term * gelu_slope(z) : gate(term, z, slope);
    }
    sum += term;
    dot += term * centred;
  }
  out[2 * part * channels + c] = sum;
  out[(2 * part + 1) * channels + c] = dot;
}
