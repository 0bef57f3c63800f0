extern "C" int printf(const char *, ...);

struct Noisy {
  const char *name;
  ~Noisy() { printf("~%s\n", name); }
};
struct Other { virtual ~Other() {} long padding = 1; };
struct Base { virtual ~Base() { printf("~Base\n"); } int code = 7; };
struct Derived : Other, Base {};
static Noisy global{"global"};

static void fail(int how) {
  Noisy local{"local"};
  if (how == 0) throw 42;
  if (how == 1) throw Derived();
  if (how == 2) throw "text";
  throw 1.5;
}

// It catches an exception of its own while another is on its way to a handler.
struct Meddler {
  ~Meddler() { try { throw 1; } catch (int) {} }
};
struct alignas(64) Wide { int cell = 3; };

struct Left : Other, virtual Base {};
struct Right : virtual Base { long right = 2; };
struct Diamond : Left, Right {};
struct First : Base {};
struct Second : Base {};
struct Ambiguous : First, Second {};

template <class Wanted, class Thrown> static void offer(Thrown thrown, int (*show)(Wanted)) {
  try {
    throw thrown;
  } catch (Wanted wanted) {
    printf("taken %d\n", show(wanted));
  } catch (...) {
    printf("passed by\n");
  }
}

static void conversions() {
  static Diamond diamond;
  static int number = 5;
  auto code = [](const Base *base) { return base ? base->code : -1; };
  offer<const Base &>(diamond, [](const Base &base) { return base.code; });
  offer<const Base &>(Ambiguous(), [](const Base &base) { return base.code; });
  offer<const Base *>(&diamond, code);
  offer<const Base *>((Diamond *)nullptr, code);
  offer<const Base *>(nullptr, code);
  offer<const Base *>(&number, code);
  offer<const int *>(&number, [](const int *cell) { return *cell; });
  offer<int *>((const int *)&number, [](int *cell) { return *cell; });
  offer<void *>(&number, [](void *cell) { return *(int *)cell; });
}

int main() {
  conversions();
  try {
    Meddler meddler;
    throw Derived();
  } catch (const Base &base) {
    printf("base %d\n", base.code);
  }
  Wide *volatile wide = new Wide[2];
  printf("wide %d\n", wide[1].cell);
  delete[] wide;
  for (int how = 0; how < 4; how++) {
    static Noisy *once = new Noisy{"once"};
    try {
      try {
        fail(how);
      } catch (int number) {
        printf("int %d\n", number);
        throw;
      }
    } catch (const Base &base) {
      printf("base %d\n", base.code);
    } catch (const char *text) {
      printf("%s\n", text);
    } catch (...) {
      printf("other %s\n", once->name);
    }
  }
}
