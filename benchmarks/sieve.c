// A sieve and a recursion: loads, stores, branches and calls for an interpreter to spend its time on.
static unsigned char s[40000];

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    unsigned h = 0;
    for (int r = 0; r < 2; r++)
        for (int i = 2; i < 40000; i++) {
            if (!s[i])
                for (int j = 2 * i; j < 40000; j += i)
                    s[j] = 1;
            h = h * 31 + (s[i] ^ i);
        }
    return (h + fib(21)) & 127;
}
