// The streams of package random, and the draws of package kernel.

// A backend.Draw. The clock is the step's low and high words.
struct Draw {
  const word *clock;
  word key0, key1, purpose, unused;
};

struct Block {
  word a, b, c, d;
};

__device__ Block philox(const Draw &draw, word block) {
  Block c = {block, draw.purpose, draw.clock[0], draw.clock[1]};
  word k0 = draw.key0, k1 = draw.key1;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const wide a = wide(0xD2511F53) * c.a, b = wide(0xCD9E8D57) * c.c;
    c = {word(b >> 32) ^ c.b ^ k0, word(b), word(a >> 32) ^ c.d ^ k1, word(a)};
    k0 += 0x9E3779B9, k1 += 0xBB67AE85;
  }
  return c;
}

__device__ word word_at(const Draw &draw, wide i) {
  const Block block = philox(draw, word(i / 4));
  return i % 4 == 0 ? block.a : i % 4 == 1 ? block.b : i % 4 == 2 ? block.c : block.d;
}

// uniform turns a word's low 31 bits into a draw from (0, 1). The top bit is left for a sign.
__device__ float uniform(word w) { return fminf((float(w << 1 >> 1) + 0.5f) * 0x1p-31f, 1 - 0x1p-24f); }

__device__ float with_sign(float size, word w) { return w >> 31 ? -size : size; }

KERNEL drop_mask(int count, float *out, Draw draw, float threshold, float kept) {
  EACH(i, count);
  out[i] = float(word_at(draw, i) >> 8) >= threshold ? kept : 0;
}

KERNEL add_gaussian(int count, float *out, const float *scale, Draw angle, Draw radius, wide first) {
  EACH(i, count);
  const word a = word_at(angle, first + i), b = word_at(radius, first + i);
  out[i] += *scale * with_sign(sqrtf(-2 * logf(uniform(b))) * sinf(1.57079632679489662f * uniform(a)), a);
}

__device__ double sin_half_pi(double x) { return sin(1.57079632679489662 * x); }

// add_stable follows kernel.AddStable. Its law is the scale's logarithm, and α.
KERNEL add_stable(int count, float *out, const float *law, Draw angle, Draw radius, wide first) {
  EACH(i, count);
  const word a = word_at(angle, first + i), b = word_at(radius, first + i);
  const double alpha = law[1], beta = fabs(1 - alpha), t = uniform(a), w = -log(double(uniform(b)));
  const double exponent = law[0] + ((1 - alpha) * log(sin_half_pi(1 - beta + beta * t) / w) - log(sin_half_pi(t))) / alpha;
  out[i] += with_sign(sin_half_pi(alpha * (1 - t)) * exp(exponent), a);
}
