//! The closed table alone, beside concurrent maps: keep the least value for each key.

use ahash::RandomState;
use manystar::closed::{HashRange, HashedTable, PerfectTable};

use crate::common::{best_of, cores, heading, row, scramble, seconds, times};

const KEYS: u64 = 20_000_000;
const BATCH: u64 = 64;

/// A name, and how to fill that table on so many threads.
type Contender = (&'static str, fn(usize));

type Batch = [(u64, u64); BATCH as usize];

/// Every key once, and half of them again with another value. Each thread gets its batches.
fn fill(threads: usize, work: impl Fn(&mut dyn Iterator<Item = Batch>) + Sync) {
    let offer = |index: u64| (scramble(index % KEYS) >> 8, scramble(index) % 200);
    std::thread::scope(|scope| {
        for thread in 0..threads as u64 {
            let mut batches = (thread..KEYS * 3 / 2 / BATCH)
                .step_by(threads)
                .map(move |batch| std::array::from_fn(|place| offer(batch * BATCH + place as u64)));
            let work = &work;
            scope.spawn(move || work(&mut batches));
        }
    });
}

pub fn run() {
    heading(
        &format!("Table alone, growing to 20 M keys in 30 M offers, {} threads", cores()),
        &["", "time", "M offers/s", "vs best peer"],
    );
    let peers: [Contender; 3] = [("dashmap", dashmap), ("papaya", papaya), ("scc", scc)];
    let ours: [Contender; 3] = [
        ("PerfectTable, prefetching", perfect::<true>),
        ("PerfectTable", perfect::<false>),
        ("HashedTable, prefetching", hashed),
    ];
    let time = |runs| move |(name, run): Contender| (name, best_of(runs, || run(cores())).0);
    let peers = peers.map(time(1));
    let best = peers.iter().map(|&(_, time)| time).fold(f64::INFINITY, f64::min);
    for (name, time) in peers.into_iter().chain(ours.map(time(1))) {
        row(&[
            name.into(),
            seconds(time),
            format!("{:.1}", 1.5 * KEYS as f64 / time / 1e6),
            times(best / time),
        ]);
    }
}

fn perfect<const PREFETCHES: bool>(threads: usize) {
    let table = PerfectTable::new(HashRange::Sparse { bits: 56 });
    fill(threads, |batches| {
        let mut handle = table.handle();
        for batch in batches {
            let mut pin = handle.pin();
            batch.iter().filter(|_| PREFETCHES).for_each(|&(key, _)| pin.prefetch(key));
            for (key, value) in batch {
                pin.lower(key, value);
            }
        }
    });
}

fn hashed(threads: usize) {
    let table = HashedTable::new();
    fill(threads, |batches| {
        let mut handle = table.handle();
        for batch in batches {
            let mut pin = handle.pin();
            batch.iter().for_each(|(key, _)| pin.prefetch(key));
            for (key, value) in batch {
                pin.lower(key, value as u8);
            }
        }
    });
}

fn dashmap(threads: usize) {
    let map = dashmap::DashMap::with_hasher(RandomState::new());
    fill(threads, |batches| {
        for (key, value) in batches.flatten() {
            map.entry(key)
                .and_modify(|least: &mut u8| *least = (*least).min(value as u8))
                .or_insert(value as u8);
        }
    });
}

fn papaya(threads: usize) {
    use std::sync::atomic::{AtomicU8, Ordering};
    let map = papaya::HashMap::builder()
        .hasher(RandomState::new())
        .resize_mode(papaya::ResizeMode::Blocking)
        .build();
    fill(threads, |batches| {
        for batch in batches {
            let pin = map.pin();
            for (key, value) in batch {
                if let Err(taken) = pin.try_insert(key, AtomicU8::new(value as u8)) {
                    taken.current.fetch_min(value as u8, Ordering::Relaxed);
                }
            }
        }
    });
}

fn scc(threads: usize) {
    let map = scc::HashMap::with_hasher(RandomState::new());
    fill(threads, |batches| {
        for (key, value) in batches.flatten() {
            map.entry_sync(key)
                .and_modify(|least: &mut u8| *least = (*least).min(value as u8))
                .or_insert(value as u8);
        }
    });
}
