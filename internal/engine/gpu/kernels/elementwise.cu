// The values of kernel.Func, beside which their formulas stand.
enum Func {
  Fill, Copy, Affine, Exp, Log, Rsqrt, Sigmoid, Tanh, NormalCDF,
  Add, Sub, Mul, Div, Blend, Gate, Max, Mark, Route,
  Descend, Momentum, Adam, RMSProp,
};

__device__ float curve(int f, float x, float k0, float k1) {
  switch (f) {
    case Affine: return k0 * x + k1;
    case Exp: return expf(x);
    case Log: return logf(x);
    case Rsqrt: return 1 / sqrtf(x);
    case Sigmoid: return 1 / (1 + expf(-x));
    case Tanh: return tanhf(x);
    case NormalCDF: return erfcf(x * -0.70710678118654752f) / 2;
    default: return x;
  }
}

KERNEL unary(int count, float *out, const float *x, int f, float k0, float k1) {
  EACH(i, count);
  out[i] = f == Fill ? k0 : curve(f, x[i], k0, k1);
}

// binary repeats b, which has a length of its own.
KERNEL binary(int count, float *out, const float *a, const float *b, int length, int f, float k0, float k1) {
  EACH(i, count);
  const float x = a[i], y = b[length == count ? i : Digits(i).next(length)];
  switch (f) {
    case Add: out[i] = x + y; break;
    case Sub: out[i] = x - y; break;
    case Mul: out[i] = x * y; break;
    case Div: out[i] = x / y; break;
    case Blend: out[i] = k0 * x + k1 * y; break;
    case Gate: out[i] = y <= 0 ? k0 * x + 0 : x; break;
  }
}

// finish adds a bias, unless it is null, to each row of a product, and may rectify it.
KERNEL finish(int count, float *out, const float *bias, int cols, int relu) {
  EACH(i, count);
  const float x = bias ? out[i] + bias[Digits(i).next(cols)] : out[i];
  out[i] = relu && x <= 0 ? 0 : x;
}

// An optimiser's coefficients; see kernel.KRate.
struct Rule {
  float rate, clip, decay, m, v, epsilon, first, second;
};

KERNEL update(int count, float *theta, const Rule *rule, const float *gradient, float *m, float *v, int f) {
  EACH(i, count);
  const Rule k = *rule;
  const float g = k.clip * gradient[i] + k.decay * theta[i];
  switch (f) {
    case Descend:
      theta[i] -= k.rate * g;
      break;
    case Momentum:
      m[i] = k.m * m[i] + g;
      theta[i] -= k.rate * (k.first * m[i] + k.second * g);
      break;
    case Adam:
      m[i] += k.m * (g - m[i]);
      v[i] += k.v * (g * g - v[i]);
      theta[i] = k.first * theta[i] - k.rate * m[i] / (k.second * sqrtf(v[i]) + k.epsilon);
      break;
    case RMSProp:
      v[i] += k.v * (g * g - v[i]);
      m[i] = k.m * m[i] + g / (sqrtf(v[i]) + k.epsilon);
      theta[i] -= k.rate * m[i];
      break;
  }
}

KERNEL clip_factor(int count, float *out, const float *norm, double most) {
  EACH(i, count);
  const double factor = most / (norm[i] + 1e-6);
  out[i] = factor > 1 ? 1 : factor;
}
