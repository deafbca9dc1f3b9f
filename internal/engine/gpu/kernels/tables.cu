// Reading rows of a table: a data set, or a window of iterates.

// pick returns the choice among n that a random word stands for.
__device__ int pick(word w, int n) { return int(wide(w) * n >> 32); }

// reflect_index is ops.Reflect.
__device__ int reflect_index(int i, int n) { return i >= n ? 2 * (n - 1) - i : i < 0 ? -i : i; }

// alternate_flip says whether a row of the source is mirrored at the draw's step.
__device__ bool alternate_flip(Draw draw, word row, int period) {
  const wide step = draw.clock[0] | wide(draw.clock[1]) << 32;
  const word start[2] = {0, 0};
  draw.clock = start;
  return (philox(draw, row).c >> 31) != (step - 1) / period % 2;
}

// gather_inputs follows backend.GatherInputs. The table has its channels first, and fill may be null.
KERNEL gather_inputs(int count, float *out, const float *table, const word *rows, Draw draw, int h, int w, int c,
                     int crop, int reflect, const float *fill, int flip, int flip_period, int cutout) {
  EACH(i, count);
  Digits at(i);
  const int channel = at.next(c);
  int x = at.next(w), y = at.next(h);
  const word row = rows[at.rest];
  if (crop > 0 || flip || cutout > 0) {
    const Block words = philox(draw, at.rest);
    const int centre = pick(words.d, h * w), top = centre / w - cutout / 2, left = centre % w - cutout / 2;
    if (y >= top && y < top + cutout && x >= left && x < left + cutout) {
      out[i] = 0;
      return;
    }
    if (flip && (flip_period > 0 ? alternate_flip(draw, row, flip_period) : words.c >> 31)) x = w - 1 - x;
    y += pick(words.a, 2 * crop + 1) - crop;
    x += pick(words.b, 2 * crop + 1) - crop;
    if (reflect) x = reflect_index(x, w), y = reflect_index(y, h);
  }
  const bool inside = x >= 0 && x < w && y >= 0 && y < h;
  out[i] = inside ? table[((wide(row) * c + channel) * h + y) * w + x] : fill ? fill[channel] : 0;
}

// mixup follows backend.Mixup.
KERNEL mixup(int count, float *out, const float *in, const float *shares, int width) {
  EACH(i, count);
  const float share = shares[i / width];
  out[i] = share * in[i] + (1 - share) * in[i < width ? count - width + i : i - width];
}

// shift_images follows ops.Shift. For the adjoint, a pixel adds up the places that it was read into.
KERNEL shift_images(int count, float *out, const float *in, int h, int w, int c, int down, int across, int mirror, int adjoint) {
  EACH(i, count);
  Digits at(i);
  const int channel = at.next(c), x = at.next(w), y = at.next(h);
  const float *image = in + at.rest * h * w * c + channel;
  if (!adjoint) {
    out[i] = image[(reflect_index(y + down, h) * w + reflect_index((mirror ? w - 1 - x : x) + across, w)) * c];
    return;
  }
  float sum = 0;
  for (int v = 0; v < h; v++)
    if (reflect_index(v + down, h) == y)
      for (int u = 0; u < w; u++)
        if (reflect_index((mirror ? w - 1 - u : u) + across, w) == x) sum += image[(v * w + u) * c];
  out[i] = sum;
}

// gather_targets makes a class's number one-hot, and copies other targets.
KERNEL gather_targets(int count, float *out, const float *table, const word *rows, int width, int classify) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(width);
  const wide row = rows[at.rest];
  out[i] = classify ? float(table[row] == j) : table[row * width + j];
}

// widen gives [columns, n] in float64: some columns of n rows, minus those of the centre unless it is null.
KERNEL widen(int count, double *out, const float *table, const word *rows, const float *centre, wide width, int n) {
  EACH(i, count);
  Digits at(i);
  const wide row = rows[at.next(n)];
  out[i] = double(table[row * width + at.rest]) - (centre ? centre[at.rest] : 0);
}

// add_absolute adds Σ|a − b| over a panel that widen made, to the upper triangle of n × n sums.
KERNEL add_absolute(int count, double *sums, const double *panel, int n, int columns) {
  EACH(i, count);
  Digits at(i);
  const int b = at.next(n), a = at.rest;
  if (a >= b) return;
  double sum = 0;
#pragma unroll 8
  for (int k = 0; k < columns; k++) sum += fabs(panel[k * n + a] - panel[k * n + b]);
  sums[i] += sum;
}
