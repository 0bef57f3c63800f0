// A store may give allocated memory another type, so no read may come to follow a store that it came before.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
enum { COUNT = 200 };

APART int last_read(int *old, float *new, int n) {
  int last = 0;
  for (int i = 0; i < n; i++) last = old[i], new[i] = i + 0.5f;
  return last;
}

APART int first_read(int *old, float *new, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += old[i], *new = 3;
  return sum;
}

APART int read_ahead(int *old, float *new, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) new[i] = 1.5f, sum += old[i + 1];
  return sum;
}

// A store of the value that is there may still give it another type.
APART int restored(int *old, float *new, int n) {
  int first = *old;
  *new = 1;
  if (!n) return *old;
  *old = first;
  return 0;
}

APART int retyped(int *old, float *new, int *again) {
  *old = 1, *new = 2;
  int bits;
  memcpy(&bits, again, sizeof bits);
  *again = bits;
  return *old;
}

// Written back as an `int`, the member of one struct may be read as that of another.
struct first { int value, other; };
struct second { int value; float other; };
APART int moved_over(struct first *old, int *plain, struct second *new) {
  new->value = 1, old->value = 2;
  *plain = *plain;
  return new->value;
}

// The load that is sure to run has its type only from the store before it.
int total;
static float walk(int *new, float *old, const char *writes, int n) {
  *old = 2;
  float seen = 0;
  int sum = 0, i = 0;
  do {
    float bytes;
    memcpy(&bytes, new, sizeof bytes), seen += bytes;
    if (writes[i]) *new = 0;
    sum += *new;
  } while (++i < n);
  total = sum;
  return seen;
}
APART float walked(int *new, float *old, const char *writes, int n) { return *new = 1, walk(new, old, writes, n); }

// A float goes in another register than its address would.
APART static int truncated(const double *place) { return *place; }
#ifdef __x86_64__
__attribute__((target("general-regs-only")))
#endif
APART int without_floats(const double *place) { return truncated(place) + 1; }

int main(void) {
  int (*volatile tests[])(int *, float *, int) = {last_read, first_read, read_ahead};
  for (int test = 0; test < 3; test++) {
    int *memory = malloc(sizeof(int[COUNT + 1]));
    for (int i = 0; i <= COUNT; i++) memory[i] = i + 1;
    printf("%d ", tests[test](memory, (float *)memory, COUNT));
    free(memory);
  }
  void *volatile cell = calloc(1, sizeof(int));
  restored(cell, cell, cell != NULL);
  printf("%d ", *(int *)cell);
  printf("%x ", retyped(cell, cell, cell));
  cell = calloc(1, sizeof(struct first));
  printf("%d ", moved_over(cell, cell, cell));
  printf("%g ", walked(cell, cell, "\1", cell != NULL));
  static double number = 41;
  const double *volatile place = &number;
  printf("%d\n", without_floats(place));
}
