// Library calls near the edges of what they take.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *reals[] = {
    "0x1.8p1z", "-0X.8", "0x", "0x1p", "0x1p-1074", "0x1.8p-1074", "1e", "1.e+2x", ".", "-0", " +.5", "-nan", "NaN(1_z)x",
    "nan(", "infinit", "-Infinity", "1e400", "1e-400", "1e-310", "0e999999999999999999999", "1e-999999999999999999999",
    "1.00000005960464477539062500001", "3.4028235677973366e38", "0.000000000000000000000000000001e30",
};
static const char *integers[] = {
    "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
    "18446744073709551616", "-1", " \t+0x1Fg", "0x", "019", "-", "",
};

int main(void) {
  char *end;
  for (unsigned i = 0; i < sizeof reals / sizeof *reals; i++) {
    errno = 0;
    double wide = strtod(reals[i], &end);
    printf("%s: %a %d", reals[i], wide, errno);
    errno = 0;
    float narrow = strtof(reals[i], NULL);
    printf(" %a %d '%s'\n", narrow, errno, end);
  }
  for (unsigned i = 0; i < sizeof integers / sizeof *integers; i++) {
    errno = 0;
    long number = strtol(integers[i], &end, 0);
    printf("%s: %ld %d", integers[i], number, errno);
    errno = 0;
    unsigned long natural = strtoul(integers[i], NULL, 0);
    printf(" %lu %d '%s'\n", natural, errno, end);
  }
  printf("%012a|%-+12A|%#a|%a|%012a\n", 0.75, 10.0, 1.0, 0.0, -INFINITY);
  printf("%#.0f|%#.0e|%.0g|%#.3g|%g|%08.2f|%#.0o|%+.0d|%#5x|%.*f\n", 1.0, 2.0, 35.0, 1e3, 1e-4, -1.5, 0, 0, 0, -1, 0.5);
  printf("%#Lg|%.0Lf|%Lg|%.0Le|%Lf\n", 1e5L, 2.5L, 999999.5L, 1e-4940L, -0.0L);

  void *block;
  printf("%d %d\n", posix_memalign(&block, 24, 8), posix_memalign(&block, 2, 8));
  printf("%d %d\n", getchar(), fputc('x', stdin));

  char padded[6];
  printf("%td %d\n", stpncpy(padded, "abc", sizeof padded) - padded, padded[5]);
  volatile double half = -2.5, endless = INFINITY;
  double whole;
  int power;
  printf("%g %g %ld %ld %g %g\n", modf(endless, &whole), frexp(half, &power), lround(half), lrint(half), fmin(NAN, half),
         ldexp(half, 2000));
}
