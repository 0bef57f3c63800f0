typedef unsigned long Size;
static int A[200], B[200];

/* The count is 100, though 2 * n is far below zero as a whole number. */
__attribute__((noinline)) void doubled(int *a, int *restrict b, Size n) {
  if ((long)n < 0)
    for (Size i = 0; i < n << 1; i++) {
      a[i] = i * 7;
      b[i] = a[i + 1];
    }
}

int count(void) {
  int total = 0;
  doubled(A, B, (1ul << 63) + 50);
  for (int i = 0; i < 200; i++) total += B[i];
  return total;
}

/* On the trips that use it, k is i / 3. */
__attribute__((noinline)) void thirds(int *restrict a, int *b, Size n) {
#pragma clang loop vectorize_width(8)
  for (Size i = 0; i < n; i++)
    if (b[i] % 3 == 0) {
      Size k = i * 0xAAAAAAAAAAAAAAABul;
      a[k + 1] = a[k] + 1;
    }
}

int stride(void) {
  for (int i = 0; i < 200; i++) B[i] = i;
  thirds(A, B, 96);
  return A[32];
}

/* All trips share one copy of the private array. */
__attribute__((noinline)) void counting(const int *b, int *out, Size n) {
  int seen[4] = {0};
#pragma omp simd simdlen(8) reduction(+ : seen)
  for (Size i = 0; i < n; i++) seen[b[i] & 3] += 1;
  *out = seen[0];
}

int private_array(void) {
  counting(B, A, 96);
  return A[0];
}

// `d & ~3` reads as four times a quotient that is never negative, but the product wraps round.
__attribute__((noinline)) void shift_rows(int *a, long d, long n) {
  for (long i = 0; i < n; i++) a[i] = a[i + (d & ~3L)] + 1;
}

int rounded_offset(void) {
  static int a[104];
  volatile long d = -4, n = 100;
  shift_rows(a + 4, d, n);
  return a[103];
}

__attribute__((noinline)) void add_strided(int *restrict a, const int *restrict b, long d, long n) {
  for (long i = 0; i < n; i++) a[i * ((d & ~3L) + 4)] += b[i] * b[i] / 7 + b[i] / 13;
}

int rounded_stride(void) {
  static int a[1], b[64];
  volatile long d = -1, n = 64;
  for (int i = 0; i < 64; i++) b[i] = 7;
  add_strided(a, b, d, n);
  return a[0];
}

// The inner loop would be split where j meets i, but it ends four trips before.
__attribute__((noinline)) void triangle(float *restrict a, const float *restrict b, long n, long d) {
  for (long i = 8; i < n; i++)
    for (long j = 0; j <= i + (d & ~3L); j++) a[j] += a[i] * b[j];
}

int rounded_count(void) {
  static float a[40], b[40];
  volatile long d = -4, n = 40;
  for (int i = 0; i < 40; i++) a[i] = b[i] = 1;
  triangle(a, b, n, d);
  return a[0];
}
