"""numba functions as people write them. `CASES` maps a name to (function, repeats, what makes its arguments)."""

import numpy as np
from numba import njit

random = np.random.default_rng(1)


def reals(*shape, dtype=np.float64):
    return (random.random(shape) + 0.5).astype(dtype)


def whole(below, *shape, dtype=np.int64):
    return random.integers(0, below, shape).astype(dtype)


@njit
def total(x):
    result = 0
    for i in range(x.size):
        result += x[i]
    return result


@njit
def clip(x, out, low, high):
    for i in range(len(x)):
        if x[i] < low:
            out[i] = low
        elif x[i] > high:
            out[i] = high
        else:
            out[i] = x[i]


@njit
def expression(x, y):
    return 3.0 * x + y * y - x / y


@njit
def smooth(x, out):
    for i in range(1, len(x) - 1):
        out[i] = 0.25 * x[i - 1] + 0.5 * x[i] + 0.25 * x[i + 1]


@njit
def collatz(limit):
    longest = 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        longest = max(longest, steps)
    return longest


@njit
def ends(row):
    return row[0] + row[-1]


@njit
def row_slices(table):
    result = 0.0
    for i in range(table.shape[0]):
        result += ends(table[i])
    return result


@njit
def product(a, b):
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    return c


@njit
def distances(points):
    n, dimensions = points.shape
    out = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            square = 0.0
            for k in range(dimensions):
                square += (points[i, k] - points[j, k]) ** 2
            out[i, j] = np.sqrt(square)
    return out


@njit
def convolve(image, mask):
    height, width = image.shape[0] - mask.shape[0] + 1, image.shape[1] - mask.shape[1] + 1
    out = np.empty((height, width))
    for y in range(height):
        for x in range(width):
            value = 0.0
            for v in range(mask.shape[0]):
                for u in range(mask.shape[1]):
                    value += image[y + v, x + u] * mask[v, u]
            out[y, x] = value
    return out


@njit
def column_means(table, out):
    rows, columns = table.shape
    for j in range(columns):
        value = 0.0
        for i in range(rows):
            value += table[i, j]
        out[j] = value / rows


@njit
def rolling_mean(x, window):
    out = np.empty(len(x) - window)
    for i in range(len(out)):
        value = 0.0
        for k in range(window):
            value += x[i + k]
        out[i] = value / window
    return out


@njit
def laplace(u, out):
    for i in range(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@njit
def count_words(keys):
    counts = {}
    for key in keys:
        if key in counts:
            counts[key] += 1
        else:
            counts[key] = 1
    return len(counts)


@njit
def evens_sorted(x):
    found = []
    for value in x:
        if value % 2 == 0:
            found.append(value)
    return np.sort(np.array(found))


CASES = {
    "total": (total, 3000, lambda: (whole(99, 30000),)),
    "clip": (clip, 3000, lambda: (reals(20000), reals(20000), 0.7, 1.3)),
    "expression": (expression, 1500, lambda: (reals(10000), reals(10000))),
    "smooth": (smooth, 3000, lambda: (reals(15000), reals(15000))),
    "collatz": (collatz, 1, lambda: (150000,)),
    "row_slices": (row_slices, 1500, lambda: (reals(10000, 4),)),
    "product": (product, 1, lambda: (reals(300, 330), reals(330, 310))),
    "distances": (distances, 1, lambda: (reals(650, 80),)),
    "convolve": (convolve, 3, lambda: (reals(300, 400), reals(7, 7))),
    "column_means": (column_means, 30, lambda: (reals(800, 700), reals(700))),
    "rolling_mean": (rolling_mean, 20, lambda: (reals(30000), 60)),
    "laplace": (laplace, 300, lambda: (reals(300, 300), reals(300, 300))),
    "count_words": (count_words, 5, lambda: (whole(5000, 100000),)),
    "evens_sorted": (evens_sorted, 10, lambda: (whole(10**6, 60000),)),
}
