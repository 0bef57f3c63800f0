// sum.ll is what clang makes of this before it optimizes.
static int square(int x) { return x * x; }

int sum(const int *values, int count) {
    int total = 0;
    for (int i = 0; i < count; i++)
        total += square(values[i]);
    return total;
}
