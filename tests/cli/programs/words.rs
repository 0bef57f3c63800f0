// Collections, iterators, formatting, trait objects, threads, and panics that unwind through destructors.
use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::panic;
use std::rc::Rc;

struct Guard(&'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}

fn main() {
    let text = "the quick brown fox jumps over the lazy dog and the fox sleeps";
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_uppercase()).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    println!("{:?}", &ranked[..3]);

    let mut tree: BTreeMap<u64, u64> = (0..500u64).map(|n| (n * n % 251, n)).collect();
    tree.retain(|key, _| key % 3 != 0);
    let heap: BinaryHeap<_> = tree.iter().map(|(key, value)| key ^ value).collect();
    let mut queue: VecDeque<_> = heap.into_sorted_vec().into_iter().rev().step_by(7).collect();
    queue.rotate_left(3);
    println!("{} {:?}", tree.len(), queue);

    let log = Rc::new(RefCell::new(String::new()));
    let shared = Rc::clone(&log);
    let steps: Vec<Box<dyn Fn(i64) -> Option<i64>>> = vec![
        Box::new(|x| x.checked_mul(x)),
        Box::new(move |x| {
            shared.borrow_mut().push_str(&format!("{:#x};", x));
            x.checked_sub(7)
        }),
    ];
    let last = steps.iter().cycle().take(20).try_fold(5, |x, step| step(x));
    println!("{:?} {}", last, log.borrow());

    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(|| {
        let _guard = Guard("inner");
        ranked[ranked.len() + std::env::args().count()].1
    });
    let worker = std::thread::spawn(|| (1..=1000u32).map(|n| f64::from(n).sqrt()).sum::<f64>());
    println!("{} {:.3}", outcome.is_err(), worker.join().unwrap());
}
