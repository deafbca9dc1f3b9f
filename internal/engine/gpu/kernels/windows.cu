// Convolution and pooling. Images are [rows, height, width, channels].

// The geometry of ops.Window.
struct Window {
  int h, w, c, kh, kw, stride, pad, oh, ow;
};

// A Pixel is one channel at one position of one image.
struct Pixel {
  int c, x, y, image;
  __device__ Pixel(int index, int h, int w, int channels) {
    Digits at(index);
    c = at.next(channels), x = at.next(w), y = at.next(h), image = at.rest;
  }
};

// taps visits the inputs of output i, with the number of each one's tap. Pooling has no padding.
template <class Visit>
__device__ void taps(const Window &w, int i, Visit visit) {
  const Pixel p(i, w.oh, w.ow, w.c);
  for (int ky = 0; ky < w.kh; ky++)
    for (int kx = 0; kx < w.kw; kx++)
      visit(((p.image * w.h + p.y * w.stride + ky) * w.w + p.x * w.stride + kx) * w.c + p.c, ky * w.kw + kx);
}

// patches visits the positions whose patch holds an input pixel, with its tap in each.
template <class Visit>
__device__ void patches(const Window &w, const Pixel &p, Visit visit) {
  const unsigned y = p.y + w.pad, x = p.x + w.pad, stride = w.stride;
  const int last_y = y / stride, last_x = x / stride;
  for (int oy = last_y, ky = y - last_y * stride; oy >= 0 && ky < w.kh; oy--, ky += stride)
    for (int ox = last_x, kx = x - last_x * stride; ox >= 0 && kx < w.kw; ox--, kx += stride)
      if (oy < w.oh && ox < w.ow) visit((p.image * w.oh + oy) * w.ow + ox, ky * w.kw + kx);
}

KERNEL pool_max(int count, float *out, const float *in, Window w) {
  EACH(i, count);
  float best = 0;
  taps(w, i, [&](int at, int tap) {
    if (tap == 0 || in[at] > best || in[at] != in[at]) best = in[at];
  });
  out[i] = best;
}

KERNEL pool_sum(int count, float *out, const float *in, Window w) {
  EACH(i, count);
  float sum = 0;
  taps(w, i, [&](int at, int) { sum += in[at]; });
  out[i] = sum;
}

KERNEL pool_index(int count, float *out, const float *in, const float *pooled, Window w) {
  EACH(i, count);
  int first = -1;
  taps(w, i, [&](int at, int tap) {
    if (in[at] == pooled[i] && first < 0) first = tap;
  });
  out[i] = first < 0 ? 0 : first;
}

KERNEL pool_gather(int count, float *out, const float *in, const float *index, Window w) {
  EACH(i, count);
  float picked = 0;
  taps(w, i, [&](int at, int tap) {
    if (index[i] == tap) picked = in[at];
  });
  out[i] = picked;
}

// pool_scatter adds each value to the tap that index names, or if that is null to every tap.
KERNEL pool_scatter(int count, float *out, const float *in, const float *index, Window w) {
  EACH(i, count);
  const Pixel p(i, w.h, w.w, w.c);
  float sum = 0;
  patches(w, p, [&](int place, int tap) {
    const int at = place * w.c + p.c;
    if (!index || index[at] == tap) sum += in[at];
  });
  out[i] = sum;
}

// A Quad is four channels that move together. With it, Window counts quads.
struct alignas(16) Quad {
  float a, b, c, d;
  __device__ void operator+=(const Quad &q) { a += q.a, b += q.b, c += q.c, d += q.d; }
};

// unfolded returns element i of the images' patches, [positions, taps, channels].
template <class T>
__device__ T unfolded(const T *images, const Window &w, int i) {
  Digits at(i);
  const int c = at.next(w.c), kx = at.next(w.kw), ky = at.next(w.kh);
  const int x = at.next(w.ow) * w.stride + kx - w.pad, y = at.next(w.oh) * w.stride + ky - w.pad;
  if (x < 0 || x >= w.w || y < 0 || y >= w.h) return T{};
  return images[((at.rest * w.h + y) * w.w + x) * w.c + c];
}

// folded is its transpose: the sum of the elements of patches that came from pixel i.
template <class T>
__device__ T folded(const T *in, const Window &w, int i) {
  const Pixel p(i, w.h, w.w, w.c);
  T sum{};
  patches(w, p, [&](int place, int tap) { sum += in[(place * w.kh * w.kw + tap) * w.c + p.c]; });
  return sum;
}

KERNEL unfold(int count, float *out, const float *in, Window w) {
  EACH(i, count);
  out[i] = unfolded(in, w, i);
}

KERNEL unfold_quads(int count, Quad *out, const Quad *in, Window w) {
  EACH(i, count);
  out[i] = unfolded(in, w, i);
}

KERNEL fold(int count, float *out, const float *in, Window w) {
  EACH(i, count);
  out[i] = folded(in, w, i);
}

KERNEL fold_quads(int count, Quad *out, const Quad *in, Window w) {
  EACH(i, count);
  out[i] = folded(in, w, i);
}
