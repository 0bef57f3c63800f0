// clang calls these loops parallel, which is true of the first only until it is rotated, and of the others never.
#include <stdio.h>

#define APART __attribute__((noinline))
enum { COUNT = 64 };
int a[COUNT + 1], b[COUNT], kept[COUNT + 1], bins[2 * COUNT];
long steps[COUNT];

APART void through_header(int *written, int *read, long n) {
#pragma clang loop vectorize(assume_safety)
  for (long i = 0; written[i] = a[i], i < n; i++) b[i] = read[i];
}

APART void either_private(int *from, int *to, long n, int first, long shift) {
  int one[4], other[4];
#pragma omp simd private(one, other)
  for (long i = 0; i < n; i++) {
    int *pair = first ? one : other;
    pair[0] = from[i], pair[1] = from[i] * 2;
    to[i] = pair[(shift + i) & 1];
  }
}

APART void reduced_array(long *offsets, int *weights, long n) {
#pragma omp simd reduction(+ : bins)
  for (long i = 0; i < n; i++) bins[i + offsets[i]] += weights[i] * weights[i] / 3 + weights[i] / 7;
}

static void show_total(int *numbers, int n) {
  long total = 0;
  while (n--) total += numbers[n];
  printf("%ld ", total);
}

int main(void) {
  volatile long one = 1, count = COUNT;
  for (int i = 0; i <= COUNT; i++) a[i] = i + 1, steps[i % COUNT] = 3 - i % 4;
  through_header(kept, kept, count), show_total(b, COUNT);
  either_private(a, b, count, one, one), show_total(b, COUNT);
  reduced_array(steps, a, count), show_total(bins, 2 * COUNT);
}
