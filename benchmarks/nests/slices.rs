// Nests on Rust's slices, with their bounds checks. See ../nests.py.
use std::slice::{from_raw_parts, from_raw_parts_mut};

const LENGTH: usize = 1 << 21;

macro_rules! export {
    ($name:ident, $type:ty, $kernel:expr) => {
        #[no_mangle]
        pub unsafe extern "C" fn $name(a: *mut $type, b: *const $type, c: *const $type, _: usize, n: usize, m: usize) {
            let length = std::hint::black_box(LENGTH);
            $kernel(from_raw_parts_mut(a, length), from_raw_parts(b, length), from_raw_parts(c, length), n, m)
        }
    };
}

#[inline(never)]
fn multiply(c: &mut [f64], a: &[f64], b: &[f64], n: usize, m: usize) {
    for i in 0..n {
        for j in 0..m {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i * n + k] * b[k * m + j];
            }
            c[i * m + j] = sum;
        }
    }
}
// TIME indexed_product float64 200 220
export!(indexed_product, f64, multiply);

#[inline(never)]
fn filter(out: &mut [f32], x: &[f32], taps: &[f32], n: usize, m: usize) {
    for (y, window) in out[..n].iter_mut().zip(x.windows(m)) {
        *y = window.iter().zip(&taps[..m]).map(|(a, b)| a * b).sum();
    }
}
// TIME windowed_filter float32 20000 48
export!(windowed_filter, f32, filter);

#[inline(never)]
fn norms(out: &mut [f64], table: &[f64], _: &[f64], n: usize, m: usize) {
    for (y, row) in out[..n].iter_mut().zip(table.chunks_exact(m)) {
        *y = row.iter().map(|x| x * x).sum::<f64>().sqrt();
    }
}
// TIME row_norms float64 400 300
export!(row_norms, f64, norms);

#[inline(never)]
fn heat(out: &mut [f32], u: &[f32], _: &[f32], n: usize, m: usize) {
    for i in 1..n - 1 {
        for j in 1..m - 1 {
            let at = i * m + j;
            out[at] = u[at] + 0.1 * (u[at - 1] + u[at + 1] + u[at - m] + u[at + m] - 4.0 * u[at]);
        }
    }
}
// TIME heat_step float32 300 400
export!(heat_step, f32, heat);
