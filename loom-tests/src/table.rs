//! The closed table.

use std::sync::Arc;

use loom::sync::atomic::{AtomicBool, Ordering};
use manystar::closed::{HashRange, HashedHandle, HashedTable, Lowered, PerfectTable};

use crate::{model, race, spawn};

const SPARSE: HashRange = HashRange::Sparse { bits: 8 };

/// A table in which each of `keys` has the value 9.
fn table(range: HashRange, keys: impl IntoIterator<Item = u64>) -> Arc<PerfectTable> {
    let mut table = PerfectTable::new(range);
    for key in keys {
        table.exclusive().pin().lower(key, 9);
    }
    Arc::new(table)
}

fn lower(key: u64, value: u64) -> impl FnOnce(&PerfectTable) -> Lowered + Send {
    move |table| with(|| table.handle(), |handle| handle.pin().lower(key, value))
}

/// Makes and drops a handle without preemption. That is the collector's own bookkeeping, and would
/// take nine schedules in ten.
fn with<H, R>(make: impl FnOnce() -> H, work: impl FnOnce(&mut H) -> R) -> R {
    loom::stop_exploring();
    let mut handle = make();
    loom::explore();
    let result = work(&mut handle);
    loom::stop_exploring();
    drop(handle);
    loom::explore();
    result
}

/// Once all threads are done.
fn values<const N: usize>(table: Arc<PerfectTable>, keys: [u64; N]) -> [Option<u64>; N] {
    let mut table = Arc::into_inner(table).unwrap();
    keys.map(|key| table.exclusive().pin().get(key))
}

#[test]
fn racing_inserts_of_one_key_have_one_winner() {
    for range in [SPARSE, HashRange::Dense { len: 2 }] {
        model(3, move || {
            let table = table(range, []);
            let (ours, theirs) = race(&table, lower(1, 5), lower(1, 5));
            assert!(matches!(
                (ours, theirs),
                (Lowered::Inserted, Lowered::Lost) | (Lowered::Lost, Lowered::Inserted)
            ));
            assert_eq!(values(table, [1]), [Some(5)]);
        });
    }
}

#[test]
fn racing_inserts_of_two_keys_both_stay() {
    for other in 1..3 {
        model(3, move || {
            let table = table(SPARSE, []);
            assert_eq!(
                race(&table, lower(0, 5), lower(other, 6)),
                (Lowered::Inserted, Lowered::Inserted)
            );
            assert_eq!(values(table, [0, other]), [Some(5), Some(6)]);
        });
    }
}

#[test]
fn racing_improvements_leave_the_least() {
    for range in [SPARSE, HashRange::Dense { len: 2 }] {
        model(3, move || {
            let table = table(range, [1]);
            let results = race(&table, lower(1, 3), lower(1, 5));
            assert!(matches!(
                results,
                (Lowered::Replaced(9), Lowered::Lost)
                    | (Lowered::Replaced(5), Lowered::Replaced(9))
            ));
            assert_eq!(values(table, [1]), [Some(3)]);
        });
    }
}

#[test]
fn a_write_that_races_growth_is_kept() {
    model(3, || {
        let table = table(SPARSE, [0, 1]);
        assert_eq!(
            race(&table, lower(0, 3), lower(2, 7)),
            (Lowered::Replaced(9), Lowered::Inserted)
        );
        assert_eq!(values(table, [0, 1, 2]), [Some(3), Some(9), Some(7)]);
    });
}

#[test]
fn two_threads_may_move_one_segment() {
    model(2, || {
        let table = table(SPARSE, [0, 1]);
        assert_eq!(race(&table, lower(2, 3), lower(3, 7)), (Lowered::Inserted, Lowered::Inserted));
        assert_eq!(values(table, [0, 1, 2, 3]), [Some(9), Some(9), Some(3), Some(7)]);
    });
}

/// Were it retired twice, two later segments would be the same memory.
#[test]
fn a_segment_that_two_threads_moved_is_retired_once() {
    model(1, || {
        let table = table(SPARSE, [0, 1]);
        race(&table, lower(2, 9), lower(3, 9));
        loom::stop_exploring();
        let mut handle = table.handle();
        assert!((4..16).all(|key| handle.pin().lower(key, 9).won()));
        assert!((0..16).all(|key| handle.pin().get(key) == Some(9)));
    });
}

/// Keys 0, 6 and 8 fall in one half, and 1, 3 and 5 in the other. Whoever splits the second half
/// starts its lookups a level down, where it must find what the other thread installed.
#[test]
fn a_level_is_skipped_only_when_all_below_it_is_seen() {
    model(2, || {
        let table = table(SPARSE, [0, 1, 6, 3]);
        let split_and_read = |new, old| {
            move |table: &PerfectTable| {
                with(
                    || table.handle(),
                    |handle| {
                        let mut pin = handle.pin();
                        pin.lower(new, 9);
                        pin.get(old)
                    },
                )
            }
        };
        assert_eq!(race(&table, split_and_read(8, 1), split_and_read(5, 0)), (Some(9), Some(9)));
    });
}

/// The grower goes on until what it retired is used again.
#[test]
fn a_segment_is_not_reused_under_a_reader() {
    model(2, || {
        let table = table(SPARSE, [0, 1]);
        let grow = |table: &PerfectTable| {
            with(|| table.handle(), |handle| (2..6).all(|key| handle.pin().lower(key, 1).won()))
        };
        assert_eq!(
            race(&table, grow, |table| with(|| table.handle(), |handle| handle.pin().get(1))),
            (true, Some(9))
        );
    });
}

/// Both threads take from the spare blocks and add to them.
#[test]
fn retired_segments_pass_between_threads() {
    model(1, || {
        let table = table(SPARSE, 0..2);
        let fill = |keys: std::ops::Range<u64>| {
            move |table: &PerfectTable| {
                with(
                    || table.handle(),
                    |handle| keys.into_iter().all(|key| handle.pin().lower(key, key).won()),
                )
            }
        };
        assert_eq!(race(&table, fill(2..6), fill(6..8)), (true, true));
        let keys: [u64; 6] = std::array::from_fn(|index| index as u64 + 2);
        assert_eq!(values(table, keys), keys.map(Some));
    });
}

fn offer(key: u8, value: u8) -> impl FnOnce(&HashedTable<u8, u8>) -> bool + Send {
    move |table| with(|| table.handle(), |handle| handle.pin().lower(key, value))
}

fn read(key: u8) -> impl FnOnce(&HashedTable<u8, u8>) -> Option<u8> + Send {
    move |table| with(|| table.handle(), |handle| handle.pin().get(&key).copied())
}

/// Loom checks that a record is read only after it was published.
#[test]
fn hashed_records_are_published_before_they_are_compared() {
    model(3, || {
        let table = Arc::new(HashedTable::new());
        assert!(race(&table, offer(1, 3), offer(1, 5)).0);
        assert_eq!(read(1)(&table), Some(3));
    });
}

/// The same for a record that a collision has pushed past its home.
#[test]
fn displaced_records_are_published_before_they_are_compared() {
    #[derive(PartialEq, Eq)]
    struct Colliding(u8);

    impl std::hash::Hash for Colliding {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
    }

    let offer = |key, value: u8| {
        move |table: &HashedTable<_, _>| {
            with(|| table.handle(), |handle| handle.pin().lower(Colliding(key), value))
        }
    };
    model(3, move || {
        let table = Arc::new(HashedTable::new());
        assert!(offer(0, 9)(&table));
        assert!(race(&table, offer(1, 3), offer(1, 5)).0);
        assert!(!offer(1, 3)(&table));
    });
}

#[test]
fn a_hashed_record_is_published_to_a_reader() {
    for has_segment in [false, true] {
        model(3, move || {
            let table = Arc::new(HashedTable::new());
            assert!(!has_segment || offer(0, 9)(&table));
            assert!(matches!(race(&table, offer(1, 3), read(1)), (true, None | Some(3))));
        });
    }
}

/// The reader may find the record through the copy that a third thread made. It is pinned from the
/// start, since the collector's fence would show it the record anyway.
#[test]
fn a_hashed_record_is_published_through_growth() {
    model(1, || {
        let (table, has_grown) = (Arc::new(HashedTable::new()), Arc::new(AtomicBool::new(false)));
        (0..2).for_each(|key| assert!(offer(key, 9)(&table)));
        let read = |handle: &mut HashedHandle<'_, u8, u8>| {
            let pin = handle.pin();
            let writer = spawn(&table, offer(0, 3));
            let flag = has_grown.clone();
            let grower = spawn(&table, move |table| {
                assert!(offer(2, 9)(table));
                flag.store(true, Ordering::Relaxed);
            });
            while !has_grown.load(Ordering::Relaxed) {
                loom::thread::yield_now();
            }
            assert!(matches!(pin.get(&0), Some(3 | 9)));
            assert!(writer.join().unwrap());
            grower.join().unwrap();
        };
        with(|| table.handle(), read);
    });
}
