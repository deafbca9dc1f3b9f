// Reading rows of a table: a data set, or a window of iterates.

// gather_inputs follows backend.GatherInputs. The table has its channels first.
KERNEL gather_inputs(int count, float *out, const float *table, const word *rows, Draw draw, int h, int w, int c, int crop, int flip) {
  EACH(i, count);
  Digits at(i);
  const int channel = at.next(c);
  int x = at.next(w), y = at.next(h);
  if (crop > 0 || flip) {
    const Block words = philox(draw, at.rest);
    if (flip && words.c >> 31) x = w - 1 - x;
    y += int(wide(words.a) * (2 * crop + 1) >> 32) - crop;
    x += int(wide(words.b) * (2 * crop + 1) >> 32) - crop;
  }
  const bool inside = x >= 0 && x < w && y >= 0 && y < h;
  out[i] = inside ? table[((wide(rows[at.rest]) * c + channel) * h + y) * w + x] : 0;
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
