// Generics, closures, unwinding and atomics.
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

static SEEN: AtomicUsize = AtomicUsize::new(0);

fn main() {
    let mut counts = BTreeMap::new();
    for word in std::env::args().flat_map(|a| a.split('/').map(String::from).collect::<Vec<_>>()) {
        SEEN.fetch_add(1, Ordering::Relaxed);
        *counts.entry(word).or_insert(0.5f64) += 1.0;
    }
    println!("{:?} {:?}", counts, std::panic::catch_unwind(|| 7 / SEEN.load(Ordering::SeqCst)).ok());
}
