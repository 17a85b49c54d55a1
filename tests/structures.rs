//! The closed table and the multi-queue, alone.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use manystar::closed::{HashRange, HashedTable, Lowered, PerfectTable};
use manystar::open::{Priority, Queue};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tables_keep_the_least_value(bits in 1..=64_u32, offers in prop::collection::vec((0..3000_u64, 0..255_u64), 0..6000)) {
        let spread = |key: u64| key.wrapping_mul(0x0123_4567_89ab_cdef) >> (64 - bits);
        let (sparse, dense, hashed) = (PerfectTable::new(HashRange::Sparse { bits }), PerfectTable::new(HashRange::Dense { len: 3000 }), HashedTable::new());
        let (mut sparse, mut dense, mut hashed) = (sparse.handle(), dense.handle(), hashed.handle());
        let (mut by_key, mut by_spread) = (HashMap::new(), HashMap::new());
        let lower = |oracle: &mut HashMap<u64, u64>, key, value| match oracle.get(&key) {
            Some(&old) if old <= value => Lowered::Lost,
            _ => oracle.insert(key, value).map_or(Lowered::Inserted, Lowered::Replaced),
        };
        for (key, value) in offers {
            let expected = lower(&mut by_key, key, value);
            prop_assert_eq!(dense.pin().lower(key, value), expected);
            prop_assert_eq!(hashed.pin().lower(key.to_string(), value), expected.won());
            prop_assert_eq!(sparse.pin().lower(spread(key), value), lower(&mut by_spread, spread(key), value));
        }
        for key in 0..3000 {
            prop_assert_eq!(dense.pin().get(key), by_key.get(&key).copied());
            prop_assert_eq!(hashed.pin().get(&key.to_string()), by_key.get(&key));
            prop_assert_eq!(sparse.pin().get(spread(key)), by_spread.get(&spread(key)).copied());
        }
    }

    #[test]
    fn a_queue_alone_is_exact(step in prop::sample::select(&[1, 439, 1 << 20][..]), operations in prop::collection::vec(prop::option::weighted(0.6, (0..40_u128, 0..3_u16, 0..110_u32)), 0..3000)) {
        let (mut queue, mut oracle) = (Queue::new(), std::collections::BinaryHeap::new());
        for (item, operation) in operations.into_iter().enumerate() {
            if let Some((rank, tie, shift)) = operation {
                let priority = Priority::new((rank * step) << if shift < 100 { 0 } else { shift }, tie);
                queue.push(priority, Box::new(item));
                oracle.push((std::cmp::Reverse(priority), Box::new(item)));
            } else {
                prop_assert_eq!(queue.pop(), oracle.pop().map(|(priority, item)| (priority.0, item)));
            }
            prop_assert_eq!(queue.len(), oracle.len());
        }
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    let table = PerfectTable::new(HashRange::Sparse { bits: 60 });
    let mut handle = table.handle();
    let mut pin = handle.pin();
    assert_eq!(
        [pin.lower(1 << 60, 0), pin.lower(5, 255), pin.lower(5, 254), pin.lower(5, 1 << 40)],
        [Lowered::DoesNotFit, Lowered::DoesNotFit, Lowered::Inserted, Lowered::Lost]
    );
    assert_eq!(pin.get(5 | 1 << 60), None);
    assert_eq!(
        PerfectTable::new(HashRange::Dense { len: u64::MAX })
            .exclusive()
            .pin()
            .lower(u64::MAX - 1, 9),
        Lowered::Inserted
    );
}

/// Keys are compared only when their hashes agree, which for distinct ones should be next to never.
#[test]
fn regular_keys_of_any_shape_have_distinct_hashes() {
    thread_local!(static COMPARISONS: Cell<u32> = const { Cell::new(0) });

    struct Counted<K>(K);

    impl<K: Hash> Hash for Counted<K> {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.hash(hasher);
        }
    }

    impl<K: Eq> PartialEq for Counted<K> {
        fn eq(&self, other: &Self) -> bool {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0 == other.0
        }
    }

    impl<K: Eq> Eq for Counted<K> {}

    fn check<K: Hash + Eq>(key: impl Fn(i32, i32, i32) -> K) {
        let table = HashedTable::new();
        let mut handle = table.handle();
        for n in 0..8000 {
            let key = key(n % 20 - 10, n / 20 % 20 - 10, n / 400);
            assert!(handle.pin().lower(Counted(key), 0));
        }
        let comparisons = COMPARISONS.take();
        assert!(comparisons < 10, "{comparisons} for {}", std::any::type_name::<K>());
    }

    check(|x, y, z| (x as i8, y as i16, z));
    check(|x, y, z| (x, y, z as u8));
    check(|x, y, z| [x, y, z]);
    let bits =
        |number: i32| (0..5).flat_map(move |bit| [number >> bit & 1 == 1, false, false, false]);
    let boards: Vec<Vec<_>> = (0..8000)
        .map(|n| [n % 20, n / 20 % 20, n / 400].into_iter().flat_map(bits).collect())
        .collect();
    check(|x, y, z| &boards[(x + 10 + 20 * (y + 10) + 400 * z) as usize]);
    check(|x, y, z| [x, 0, 0, 0, y, 0, 0, 0, z].map(|cell| cell as i8));
    check(|x, y, z| (x, 0, 0, 0, y, 0_u8, 0_u8, 0_u8, z));
    check(|x, y, z| [x, y, z].map(|axis| f64::from(axis).to_bits()));
    check(|x, y, z| [x + 10, y + 10, z].map(|rank| ((rank as u64) << 27) * (1 << 32 | 1)));
    check(|x, y, z| [x + 10, y + 10, z].map(|file| file as u64 * 0x0101_0101_0101_0101));
    check(|x, y, z| [0, x, 0, y, 0, z].map(|axis| (axis as f32).to_bits()));
    check(|x, y, z| (x.checked_ilog2().map(|_| x).ok_or(x), y, z));
    check(|x, y, z| (i64::from(x) << 40, 0_u8, i64::from(y), z as u128));
    check(|x, y, z| (x.to_string(), y.checked_ilog2().map(|_| z), y.to_string(), z));
    check(|x, y, z| [x + 10, y + 10, z].map(|len| vec![(false, 0_u8); len as usize]));
}

/// A multiple of a Fibonacci number is next to the last when it is multiplied by the golden ratio.
#[test]
fn keys_whose_pattern_crowds_a_table_are_found_in_little_memory() {
    for step in [1, 1000, 6765, 832_040, 1 << 40] {
        let table = HashedTable::new();
        let (mut handle, keys) = (table.handle(), (0..100_000_u64).map(|n| n * step));
        for (count, key) in keys.clone().enumerate() {
            assert!(handle.pin().lower(key, key + 1));
            assert!(table.bytes() < (1 << 20) + 80 * count, "step {step}, {count} keys");
        }
        assert!(keys.into_iter().all(|key| handle.pin().get(&key) == Some(&(key + 1))));
    }
}

/// Consecutive keys fill all segments alike, and a limit on memory needs them to split in turn.
#[test]
fn a_table_of_consecutive_keys_grows_gradually() {
    let table = HashedTable::new();
    let (mut handle, mut before) = (table.handle(), 0);
    for thousand in 0..600_u32 {
        assert!((0..1000).all(|unit| handle.pin().lower(1000 * thousand + unit, 0)));
        assert!(table.bytes() < before + (3 << 19), "{} after {before}", table.bytes());
        before = table.bytes();
    }
}

/// A `Hash` may leave out what tells keys apart. Those that hash to 0 fill a table from its start.
#[test]
fn keys_with_equal_hashes_take_little_memory_wherever_they_lie() {
    #[derive(PartialEq, Eq)]
    struct Key(i32, u32);

    impl Hash for Key {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.hash(hasher);
        }
    }

    for hashed in [0, 1, -1] {
        let table = HashedTable::new();
        let mut handle = table.handle();
        assert!((0..2000).all(|rest| handle.pin().lower(Key(hashed, rest), 0)));
        assert!(table.bytes() < 1 << 20, "{} bytes for {hashed}", table.bytes());
    }
}

/// What a handle has retired is freed when it is dropped, which may be last.
#[test]
fn a_handle_may_outlive_the_contents_of_its_table() {
    let range = HashRange::Sparse { bits: 40 };
    let mut table = PerfectTable::new(range);
    {
        let mut handle = table.handle();
        let mut pin = handle.pin();
        assert!((0..100_000).all(|key| pin.lower(key, 1).won()));
        table.reset(range);
        assert!((0..100_000).all(|key| table.exclusive().pin().lower(key, 2).won()));
    }
    let mut handle = table.handle();
    let mut pin = handle.pin();
    assert!((0..300_000).all(|key| pin.lower(key, 2).won() == (key >= 100_000)));
    drop(table);
}

#[test]
fn threads_that_race_through_growth_leave_the_least_values() {
    const KEYS: u64 = 400_000;
    let (perfect, hashed) = (PerfectTable::new(HashRange::Sparse { bits: 48 }), HashedTable::new());
    thread::scope(|scope| {
        for thread in 0..4 {
            let (perfect, hashed) = (&perfect, &hashed);
            scope.spawn(move || {
                let (mut perfect, mut hashed) = (perfect.handle(), hashed.handle());
                for key in 0..KEYS {
                    perfect.pin().lower(key << 16, (key + thread) % 4 + 1);
                    hashed.pin().lower(key, (key + thread) % 4 + 1);
                }
            });
        }
    });
    let (mut handle, mut other) = (perfect.handle(), hashed.handle());
    assert!(
        (0..KEYS)
            .all(|key| handle.pin().get(key << 16) == Some(1) && other.pin().get(&key) == Some(&1))
    );
    assert!(perfect.bytes() < 100 * KEYS as usize);
}

#[test]
fn linked_queues_pop_each_item_once() {
    let mut queues = Queue::linked(4);
    queues[0].push(0, 1_u32);
    let drain = |mut queue: Queue<u32>| {
        let mut popped = Vec::new();
        while let Some((priority, item)) = queue.pop() {
            popped.push(item);
            [2 * item, 2 * item + 1]
                .into_iter()
                .filter(|&child| child < 200_000)
                .for_each(|child| queue.push(priority.rank() as u64 + u64::from(child % 3), child));
        }
        popped
    };
    (200_000..201_000).for_each(|item| queues[item as usize % 4].push(30, item));
    let mut popped: Vec<u32> = thread::scope(|scope| {
        let threads: Vec<_> =
            queues.into_iter().map(|queue| scope.spawn(|| drain(queue))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    popped.sort_unstable();
    assert!(popped.into_iter().eq(1..201_000));
}

/// Suspends a chosen thread inside one of its allocations. A table allocates between sealing a
/// segment and installing its copy.
struct Suspending;

thread_local!(static ALLOCATIONS_LEFT: Cell<Option<u32>> = const { Cell::new(None) });
static IS_SUSPENDED: AtomicBool = AtomicBool::new(false);

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Suspending {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if ALLOCATIONS_LEFT.replace(ALLOCATIONS_LEFT.get().and_then(|left| left.checked_sub(1)))
            == Some(0)
        {
            IS_SUSPENDED.store(true, Ordering::SeqCst);
            while IS_SUSPENDED.load(Ordering::SeqCst) {
                thread::yield_now();
            }
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Suspending = Suspending;

#[test]
fn a_thread_suspended_in_mid_growth_holds_up_nobody() {
    const KEYS: u64 = 40_000;
    let mut suspensions = 0;
    loop {
        let table = PerfectTable::new(HashRange::Sparse { bits: 40 });
        let fill = |allocations, value: u64| {
            let mut handle = table.handle();
            ALLOCATIONS_LEFT.set(allocations);
            (0..KEYS).for_each(|key| {
                assert_ne!(
                    handle.pin().lower(key, value + key % 2 * (9 - 2 * value)),
                    Lowered::DoesNotFit
                )
            });
            ALLOCATIONS_LEFT.set(None);
        };
        let was_suspended = thread::scope(|scope| {
            let victim = scope.spawn(|| fill(Some(suspensions), 1));
            while !IS_SUSPENDED.load(Ordering::SeqCst) && !victim.is_finished() {
                thread::yield_now();
            }
            // These need the very segments that the victim is moving.
            [scope.spawn(|| fill(None, 2)), scope.spawn(|| fill(None, 3))]
                .into_iter()
                .for_each(|other| other.join().unwrap());
            IS_SUSPENDED.swap(false, Ordering::SeqCst)
        });
        let mut handle = table.handle();
        assert!(
            (0..KEYS).all(|key| handle.pin().get(key) == Some(if key % 2 == 0 { 1 } else { 6 }))
        );
        if !was_suspended {
            break;
        }
        suspensions += 1;
    }
    assert!(suspensions >= 10, "{suspensions}");
}
