#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct bits { unsigned low : 3; int middle : 7; unsigned high : 9; };
struct big { long a, b, c; };
typedef int quad __attribute__((vector_size(16)));

static double mixed(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  va_copy(copy, list);
  double total = va_arg(copy, int);
  while (count--) {
    total += va_arg(list, int);
    total += va_arg(list, double);
  }
  total += va_arg(list, struct big).c;
  va_end(list);
  return total;
}

static void say(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vfprintf(stdout, format, list);
  va_end(list);
}

static int ascending(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }
static void goodbye(void) { puts("goodbye"); }
__attribute__((constructor)) static void hello(void) { puts("hello"); }

int main(int count, char **words) {
  atexit(goodbye);
  printf("%d|%5d|%-5d|%05d|%+d|%.3d|%hhd|%lu|%#x|%#o|%c|%%|%*d\n", count, -4, 5, -6, 7, 8, 200, -1UL, 255, 8, 'x', -3, 1);
  printf("%f|%10.2e|%g|%g|%#g|%G|%a|%.0f|%s|%.2s\n", 1 / 3.0, 1234.5, 1e-5, 1e5, 2.0, INFINITY, 0.75, 2.5, "abc", "abc");
  printf("%.20Lf|%Lg|%Le\n", 1 / 3.0L, 1e100L, 12.5L);
  say("%s %ld %.1f\n", "list", 1L << 40, mixed(2, 1, 2.5, 3, 4.5, (struct big){1, 2, 3}));

  struct bits bits;
  bits.middle = -5;
  bits.low = 9 - count * 3;
  printf("%d %d\n", bits.middle, bits.low);

  int *numbers = calloc(3, sizeof *numbers);
  numbers = realloc(numbers, 6 * sizeof *numbers);
  for (int i = 1; i < 6; i++) numbers[i] = i * 7 % 5 - 2;
  qsort(numbers, 6, sizeof *numbers, ascending);
  int key = 2;
  printf("%d %d %td\n", numbers[0], numbers[5], (int *)bsearch(&key, numbers, 6, sizeof key, ascending) - numbers);
  free(numbers);

  char text[32], *end;
  int length = snprintf(text, 8, "%s", "one,two,three");
  strncat(text, ",12xyz", 4);
  printf("%d %zu %s %s %d\n", length, strlen(text), strrchr(text, ','), strstr(text, "wo"), strcmp(text, "p") < 0);
  for (char *word = strtok(text, ","); word; word = strtok(NULL, ",")) {
    long number = strtol(word, &end, 0);
    printf("%c %d %ld %s\n", toupper(*word), !!isdigit(*word), number, end);
  }
  memmove(text + 1, text, 3);
  printf("%.4s %g %g %g %g\n", text, sqrt(count + 1), pow(count + 1, 10), fmod(7.5, count + 1), atof("-1.5e2"));

  quad lanes = {1, 2, 3, count};
  lanes = __builtin_shufflevector(lanes * lanes, lanes, 3, 2, 5, 0) + (lanes > 1);
  __int128 wide = (__int128)lanes[1] << 100;
  int cell = 5, expected = 8, sum;
  __atomic_fetch_add(&cell, 3, __ATOMIC_SEQ_CST);
  __atomic_compare_exchange_n(&cell, &expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  printf("%d %ld %d %d\n", lanes[1], (long)(wide / 3 >> 64), cell, __builtin_add_overflow(cell, 2147483647, &sum));

  void *targets[] = {&&first, &&second};
  goto *targets[count];
first:
  puts("first");
second:
  for (int size = 1; size < 3; size++) {
    int variable[size];
    variable[size - 1] = size;
    putchar('0' + variable[size - 1]);
  }
  exit(3);
}
