// scan has a thread for each row and state, which takes all the steps; see ops.Scan.
KERNEL scan(int count, float *out, const float *drive, const float *poles, int steps, int states, int adjoint) {
  EACH(i, count);
  Digits at(i);
  const int j = at.next(states);
  const float a = poles[j], b = adjoint ? -poles[states + j] : poles[states + j];
  float re = 0, im = 0;
  for (int k = 0; k < steps; k++) {
    const int place = (at.rest * steps + (adjoint ? steps - 1 - k : k)) * 2 * states + j;
    const float next_im = a * im + b * re;
    re = a * re - b * im + drive[place];
    im = next_im + drive[place + states];
    out[place] = re;
    out[place + states] = im;
  }
}
