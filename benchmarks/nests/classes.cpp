// Nests behind the abstractions of C++. See ../nests.py.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

struct Matrix {
  double *data;
  std::size_t rows, columns;
  double &operator()(std::size_t i, std::size_t j) const { return data[i * columns + j]; }
};

[[gnu::noinline]] static void gram(const Matrix &out, const Matrix &a) {
  for (std::size_t i = 0; i < a.columns; ++i)
    for (std::size_t j = 0; j < a.columns; ++j) {
      double sum = 0;
      for (std::size_t k = 0; k < a.rows; ++k) sum += a(k, i) * a(k, j);
      out(i, j) = sum;
    }
}

struct Body {
  float x, y, z, mass;
};

extern "C" {
// TIME gram_matrix float64 300 200
void gram_matrix(double *out, double *a, void *, void *, std::size_t n, std::size_t m) { gram({out, m, m}, {a, n, m}); }

// TIME row_products float32 600 700
void row_products(float *y, const float *a, const float *x, void *, long n, long m) {
  for (long i = 0; i < n; ++i) y[i] = std::inner_product(a + i * m, a + (i + 1) * m, x, 0.0f);
}

// TIME potentials float32 1200 0
void potentials(float *out, const Body *bodies, void *, void *, long n, long) {
  std::transform(bodies, bodies + n, out, [=](const Body &a) {
    return std::accumulate(bodies, bodies + n, 0.0f, [&](float sum, const Body &b) {
      float dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      return sum + b.mass / std::sqrt(dx * dx + dy * dy + dz * dz + 0.1f);
    });
  });
}

// TIME dilate float32 30000 31
void dilate(float *out, const float *x, void *, void *, long n, long window) {
  for (long i = 0; i < n; ++i) {
    float most = x[i];
    for (long k = 1; k < window; ++k) most = std::max(most, x[i + k]);
    out[i] = most;
  }
}
}
