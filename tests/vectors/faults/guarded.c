// All lanes divide alike, so the load needs no mask; nor may the division get one.
__attribute__((noinline)) void masked(float *restrict out, const int *restrict lengths, const float *restrict table,
                                      int n, unsigned base, unsigned divisor) {
  for (int i = 0; i < n; i++) {
    float s = out[i];
    for (int k = 0; k < lengths[i]; k++) {
      s = s * s * 0.25f + table[(base + k) / divisor];
      s = 1 / (s * s * 0.125f + 2.5f);
      s = 1 / (s * s * 0.125f + 2.5f);
    }
    out[i] = s;
  }
}

int uniform_division(void) {
  static float out[64], table[4] = {1, 2, 3, 4};
  static int lengths[64];
  volatile unsigned base = 2000000000, divisor = 1000000000, n = 64;
  for (int i = 0; i < 64; i++) lengths[i] = 1 + i % 5;
  masked(out, lengths, table, n, base, divisor);
  return 100 * out[63];
}

// The trips that are skipped would leave the array, and trip 16 comes round to where trip 0 was.
__attribute__((noinline)) void strided(char *restrict a, const char *restrict taken, unsigned long stride, long n) {
#pragma clang loop vectorize_width(32) interleave_count(1)
  for (long i = 0; i < n; i++)
    if (taken[i]) a[i * stride * 2] += 1;
}

int wrapping_stride(void) {
  static char a[1], taken[32] = {[0] = 1, [16] = 1};
  volatile unsigned long stride = 1ul << 59, n = 32;
  strided(a, taken, stride, n);
  return a[0];
}
