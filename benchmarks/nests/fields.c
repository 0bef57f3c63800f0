/* Nests from signal processing, learning, finance, physics and text. See ../nests.py. */
#include <math.h>
#include <stdint.h>

// TIME autocorrelate float32 20000 200
void autocorrelate(float *r, const float *x, void *c, void *d, long n, long lags) {
  for (long lag = 0; lag < lags; lag++) {
    float sum = 0;
    for (long i = 0; i < n - lag; i++) sum += x[i] * x[i + lag];
    r[lag] = sum;
  }
}

// TIME dense_layer float32 64 512
void dense_layer(float *out, const float *in, const float *weights, const float *bias, long batch, long width) {
  for (int b = 0; b < batch; b++)
    for (int o = 0; o < width; o++) {
      float sum = bias[o];
      for (int i = 0; i < width; i++) sum += in[b * width + i] * weights[o * width + i];
      out[b * width + o] = sum > 0 ? sum : 0;
    }
}

// TIME nearest_centre float32 5000 16
void nearest_centre(float *label, const float *points, const float *centres, void *d, long n, long dimensions) {
  for (long i = 0; i < n; i++) {
    float best = 1e30f;
    int place = 0;
    for (int c = 0; c < 50; c++) {
      float sum = 0;
      for (long k = 0; k < dimensions; k++) {
        float gap = points[i * dimensions + k] - centres[c * dimensions + k];
        sum += gap * gap;
      }
      if (sum < best) best = sum, place = c;
    }
    label[i] = place;
  }
}

// TIME escape_times float64 200 200
void escape_times(double *out, void *b, void *c, void *d, long height, long width) {
  for (long y = 0; y < height; y++)
    for (long x = 0; x < width; x++) {
      double re = 3.0 * x / width - 2, im = 2.0 * y / height - 1, u = 0, v = 0;
      int steps = 0;
      while (steps < 100 && u * u + v * v <= 4) {
        double t = u * u - v * v + re;
        v = 2 * u * v + im;
        u = t;
        steps++;
      }
      out[y * width + x] = steps;
    }
}

// TIME gemm_scaled float64 220 240
void gemm_scaled(double *c, const double *a, const double *b, void *d, long n, long m) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < m; j++) c[i * m + j] *= 0.5;
    for (long k = 0; k < n; k++)
      for (long j = 0; j < m; j++) c[i * m + j] += 1.5 * a[i * n + k] * b[k * m + j];
  }
}

// TIME normal_equations float64 500 600
void normal_equations(double *y, const double *a, const double *x, double *t, long n, long m) {
  for (long i = 0; i < n; i++) {
    t[i] = 0;
    for (long j = 0; j < m; j++) t[i] += a[i * m + j] * x[j];
    for (long j = 0; j < m; j++) y[j] += a[i * m + j] * t[i];
  }
}

// TIME rank_update float64 200 220
void rank_update(double *c, const double *a, void *e, void *d, long n, long m) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < m; k++)
      for (long j = 0; j <= i; j++) c[i * n + j] += a[i * m + k] * a[j * m + k];
}

// TIME smooth_channels float32 4000 200
void smooth_channels(float *y, const float *x, void *c, void *d, long samples, long channels) {
  for (long ch = 0; ch < channels; ch++) {
    float state = 0;
    for (long t = 0; t < samples; t++) y[ch * samples + t] = state = 0.9f * state + 0.1f * x[ch * samples + t];
  }
}

// TIME price_paths float64 4000 250
void price_paths(double *payoff, const double *shocks, void *c, void *d, long paths, long steps) {
  for (long p = 0; p < paths; p++) {
    double price = 100, peak = 100;
    for (long t = 0; t < steps; t++) {
      price *= 0.99 + 0.01 * shocks[t * paths + p];
      if (price > peak) peak = price;
    }
    payoff[p] = peak - price;
  }
}

// TIME box_blur uint8 500 600
void box_blur(uint8_t *out, const uint8_t *in, void *c, void *d, long height, long width) {
  int radius = width / 200;
  for (int y = radius; y < height - radius; y++)
    for (int x = radius; x < width - radius; x++) {
      int sum = 0;
      for (int v = -radius; v <= radius; v++)
        for (int u = -radius; u <= radius; u++) sum += in[(y + v) * width + x + u];
      out[y * width + x] = sum >> 6;
    }
}

// TIME common_subsequence int32 900 1000
void common_subsequence(int *table, const int *a, const int *b, void *d, long n, long m) {
  for (long i = 1; i <= n; i++)
    for (long j = 1; j <= m; j++) {
      int up = table[(i - 1) * (m + 1) + j], left = table[i * (m + 1) + j - 1];
      table[i * (m + 1) + j] = a[i] == b[j] ? table[(i - 1) * (m + 1) + j - 1] + 1 : up > left ? up : left;
    }
}

// TIME viterbi float32 300 64
void viterbi(float *score, const float *move, const float *emit, void *d, long steps, long states) {
  for (long t = 1; t < steps; t++)
    for (long to = 0; to < states; to++) {
      float best = -1e30f;
      for (long from = 0; from < states; from++) {
        float each = score[(t - 1) * states + from] + move[from * states + to];
        if (each > best) best = each;
      }
      score[t * states + to] = best + emit[t * states + to];
    }
}

// TIME waves float32 400 500
void waves(float *ex, float *ey, float *hz, void *d, long n, long m) {
  for (int t = 0; t < 10; t++) {
    for (long i = 1; i < n; i++)
      for (long j = 0; j < m; j++) ey[i * m + j] -= 0.5f * (hz[i * m + j] - hz[(i - 1) * m + j]);
    for (long i = 0; i < n; i++)
      for (long j = 1; j < m; j++) ex[i * m + j] -= 0.5f * (hz[i * m + j] - hz[i * m + j - 1]);
    for (long i = 0; i < n - 1; i++)
      for (long j = 0; j < m - 1; j++)
        hz[i * m + j] -= 0.7f * (ex[i * m + j + 1] - ex[i * m + j] + ey[(i + 1) * m + j] - ey[i * m + j]);
  }
}

// TIME standardize float64 600 500
void standardize(double *x, void *b, void *c, void *d, long rows, long columns) {
  for (long j = 0; j < columns; j++) {
    double mean = 0, spread = 0;
    for (long i = 0; i < rows; i++) mean += x[i * columns + j];
    mean /= rows;
    for (long i = 0; i < rows; i++) spread += (x[i * columns + j] - mean) * (x[i * columns + j] - mean);
    for (long i = 0; i < rows; i++) x[i * columns + j] = (x[i * columns + j] - mean) / sqrt(spread / rows);
  }
}

// TIME pair_energy float64 1200 0
void pair_energy(double *out, const double *x, const double *y, const double *z, long n, long m) {
  double energy = 0;
  for (long i = 0; i < n; i++)
    for (long j = i + 1; j < n; j++) {
      double dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
      energy += 1 / sqrt(dx * dx + dy * dy + dz * dz);
    }
  *out = energy;
}

// TIME row_pointers float64 200 200
void row_pointers(double *first, double *second, double *third, double **rows, long n, long m) {
  double **c = rows, **a = rows + n, **b = rows + 2 * n;
  for (long i = 0; i < n; i++) c[i] = first + i * m, a[i] = second + i * m, b[i] = third + i * m;
  __asm__ volatile("" ::: "memory");
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      for (long k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
  for (long i = 0; i < 3 * n; i++) rows[i] = 0;
}
