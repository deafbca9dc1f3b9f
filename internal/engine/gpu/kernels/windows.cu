// Convolution and pooling. Images are [rows, height, width, channels].

// The geometry of ops.Window.
struct Window {
  int h, w, c, kh, kw, sh, sw, dh, dw, top, left, oh, ow;
};

// A Pixel is one channel at one position of one image.
struct Pixel {
  int c, x, y, image;
  __device__ Pixel(int index, int h, int w, int channels) {
    Digits at(index);
    c = at.next(channels), x = at.next(w), y = at.next(h), image = at.rest;
  }
};

// source returns the pixel under one tap of the patch at a position, or −1 in the padding.
__device__ int source(const Window &w, const Pixel &p, int ky, int kx) {
  const int y = p.y * w.sh + ky * w.dh - w.top, x = p.x * w.sw + kx * w.dw - w.left;
  return x < 0 || x >= w.w || y < 0 || y >= w.h ? -1 : (p.image * w.h + y) * w.w + x;
}

// pixels visits those of the patch at a position, with the number of each one's tap. It skips the padding.
template <class Visit>
__device__ void pixels(const Window &w, const Pixel &p, Visit visit) {
  for (int ky = 0; ky < w.kh; ky++)
    for (int kx = 0; kx < w.kw; kx++) {
      const int pixel = source(w, p, ky, kx);
      if (pixel >= 0) visit(pixel, ky * w.kw + kx);
    }
}

// taps visits the inputs of a pooling's output i.
template <class Visit>
__device__ void taps(const Window &w, int i, Visit visit) {
  const Pixel p(i, w.oh, w.ow, w.c);
  pixels(w, p, [&](int pixel, int tap) { visit(pixel * w.c + p.c, tap); });
}

// patches visits the positions whose patch holds an input pixel, with its tap in each.
template <class Visit>
__device__ void patches(const Window &w, const Pixel &p, Visit visit) {
  const unsigned y = p.y + w.top, x = p.x + w.left;
  const int last_y = y / unsigned(w.sh), last_x = x / unsigned(w.sw);
  for (int oy = last_y, dy = y - last_y * w.sh; oy >= 0 && dy <= (w.kh - 1) * w.dh; oy--, dy += w.sh)
    for (int ox = last_x, dx = x - last_x * w.sw; ox >= 0 && dx <= (w.kw - 1) * w.dw; ox--, dx += w.sw) {
      const int ky = w.dh == 1 ? dy : dy / w.dh, kx = w.dw == 1 ? dx : dx / w.dw;
      if (oy < w.oh && ox < w.ow && ky * w.dh == dy && kx * w.dw == dx) visit((p.image * w.oh + oy) * w.ow + ox, ky * w.kw + kx);
    }
}

KERNEL pool_max(int count, float *out, const float *in, Window w) {
  EACH(i, count);
  float best = 0;
  bool first = true;
  taps(w, i, [&](int at, int) {
    if (first || in[at] > best || in[at] != in[at]) best = in[at];
    first = false;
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
  const int pixel = source(w, Pixel(at.rest, w.oh, w.ow, 1), ky, kx);
  return pixel < 0 ? T{} : images[pixel * w.c + c];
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

// A grouped convolution has f filters, and weights of [taps, channels in a group, f].

KERNEL grouped_conv(int count, float *out, const float *in, const float *weights, Window w, int f, int groups) {
  EACH(i, count);
  const Pixel p(i, w.oh, w.ow, f);
  const int channels = w.c / groups, first = p.c / (f / groups) * channels;
  float sum = 0;
  pixels(w, p, [&](int pixel, int tap) {
    for (int c = 0; c < channels; c++) sum += in[pixel * w.c + first + c] * weights[(tap * channels + c) * f + p.c];
  });
  out[i] = sum;
}

KERNEL grouped_grad_input(int count, float *out, const float *gradient, const float *weights, Window w, int f, int groups) {
  EACH(i, count);
  const Pixel p(i, w.h, w.w, w.c);
  const int channels = w.c / groups, filters = f / groups, first = p.c / channels * filters, c = p.c % channels;
  float sum = 0;
  patches(w, p, [&](int place, int tap) {
    for (int j = first; j < first + filters; j++) sum += gradient[place * f + j] * weights[(tap * channels + c) * f + j];
  });
  out[i] = sum;
}

// grouped_grad_weight gives [parts, weights]. Part k sums over the positions k, k + parts, ….
KERNEL grouped_grad_weight(int count, float *out, const float *in, const float *gradient, Window w, int f, int groups,
                           int positions, int parts) {
  EACH(i, count);
  const int channels = w.c / groups;
  Digits at(i);
  const int j = at.next(f), c = j / (f / groups) * channels + at.next(channels), kx = at.next(w.kw), ky = at.next(w.kh);
  float sum = 0;
  for (int place = at.rest; place < positions; place += parts) {
    const int pixel = source(w, Pixel(place, w.oh, w.ow, 1), ky, kx);
    if (pixel >= 0) sum += in[pixel * w.c + c] * gradient[place * f + j];
  }
  out[i] = sum;
}
