//! Missionaries and cannibals, and sliding tiles.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use manystar::domains::tiles::{PatternDatabases, Puzzle, Shape, parse_boards};
use manystar::domains::{MissionariesCannibals, SequenceScore, SlidingTile};
use manystar::{Domain, Fault, Search, Status, check_domain};
use pathfinding::prelude::{bfs, dijkstra_all};
use proptest::prelude::*;

/// Tries every load of the boat.
fn crossings(m: u32, c: u32, seats: u32) -> Option<u32> {
    let is_safe = |missionaries, cannibals| missionaries == 0 || missionaries >= cannibals;
    let successors = |&(x, y, is_left): &(u32, u32, bool)| {
        let loads = (0..=seats).flat_map(|a| (0..=seats - a).map(move |b| (a, b))).skip(1);
        let banks = loads.filter_map(move |(a, b)| {
            if is_left { x.checked_sub(a).zip(y.checked_sub(b)) } else { Some((x + a, y + b)) }
        });
        banks
            .filter(move |&(x, y)| x <= m && y <= c && is_safe(x, y) && is_safe(m - x, c - y))
            .map(move |(x, y)| (x, y, !is_left))
    };
    bfs(&(m, c, true), successors, |&(x, y, _)| x + y == 0).map(|path| path.len() as u32 - 1)
}

#[test]
fn missionaries_match_breadth_first_search() {
    for (m, c, seats) in
        (0..9).flat_map(|m| (0..9).flat_map(move |c| (1..6).map(move |seats| (m, c, seats))))
    {
        let river = MissionariesCannibals::new(m, c, seats).unwrap();
        assert_eq!(Search::new(river).run().unwrap().cost(), crossings(m, c, seats), "{river:?}");
    }
    assert!(
        MissionariesCannibals::new(65_536, 0, 1).is_err()
            && MissionariesCannibals::new(1, 1, 0).is_err()
    );
    assert_eq!(
        Search::new(MissionariesCannibals::new(65_535, 3, u32::MAX).unwrap()).run().unwrap().cost(),
        Some(1)
    );
}

#[test]
fn missionaries_have_three_features() {
    let (river, mut features) = (MissionariesCannibals::new(3, 2, 2).unwrap(), Vec::new());
    river.for_each_feature(&(1 << 32 | 1 << 16 | 2), |feature| features.push(feature));
    assert_eq!((features, river.num_features()), (vec![2, 5, 8], 9));
}

/// The distance of every board that can reach `goal`.
fn all_distances(goal: &[u8], width: usize) -> HashMap<Vec<u8>, u16> {
    let slides = |board: &Vec<u8>| {
        let blank = board.iter().position(|&tile| tile == 0).unwrap();
        let cells = (0..board.len()).filter(|cell| {
            (cell % width).abs_diff(blank % width) + (cell / width).abs_diff(blank / width) == 1
        });
        let slide = |cell| {
            let mut next = board.clone();
            next.swap(cell, blank);
            (next, 1)
        };
        cells.map(slide).collect::<Vec<_>>()
    };
    dijkstra_all(&goal.to_vec(), slides)
        .into_iter()
        .map(|(board, (_, distance))| (board, distance))
        .chain([(goal.to_vec(), 0)])
        .collect()
}

fn permutation(cells: usize) -> impl Strategy<Value = Vec<u8>> {
    Just((0..cells as u8).collect::<Vec<_>>()).prop_shuffle()
}

proptest! {
    #![proptest_config(crate::cases(14))]

    #[test]
    fn tiles_match_breadth_first_search(
        (shape, goal, starts) in prop::sample::select(vec![(2, 2), (2, 3), (3, 2), (4, 2), (2, 4), (3, 3)]).prop_flat_map(|(width, height)| {
            (Just(Shape::new(width, height).unwrap()), permutation(width * height), prop::collection::vec(permutation(width * height), 12))
        })
    ) {
        let distances = all_distances(&goal, shape.width());
        let databases = PatternDatabases::build(&Puzzle::<u64>::new(shape, &goal, &goal)?, 2, |_| Continue(())).unwrap();
        for start in starts {
            let (puzzle, optimum) = (Puzzle::<u64>::new(shape, &start, &goal)?, distances.get(&start).copied());
            let outcome = Search::new(&puzzle).run()?;
            prop_assert_eq!(outcome.cost(), optimum);
            prop_assert!(optimum.is_some() || outcome.stats.expanded == 0);
            for (&state, left) in outcome.path.iter().flat_map(|path| path.states.iter().rev()).zip(0..) {
                prop_assert_eq!(distances[&puzzle.board(state)], left);
            }
            prop_assert_eq!(Search::new(Puzzle::<u128>::new(shape, &start, &goal)?).run()?.cost(), optimum);
            prop_assert_eq!(Search::new(puzzle.with_patterns(&databases)?).run()?.cost(), optimum);
        }
        for (board, &distance) in distances.iter().filter(|(board, _)| board[0] < 2) {
            let puzzle = Puzzle::<u64>::new(shape, board, &goal)?;
            let h = puzzle.with_patterns(&databases)?.heuristic(&puzzle.initial_state());
            prop_assert!((puzzle.heuristic(&puzzle.initial_state())..=distance).contains(&h));
            prop_assert!(shape.cells() > 6 || h == distance.min(puzzle.heuristic(&puzzle.initial_state()) + 30));
        }
    }
}

#[test]
fn tiles_keep_their_promises_at_every_size() {
    let fifteen =
        SlidingTile::<4, 4>::new([14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3]).unwrap();
    assert_eq!(check_domain(&fifteen, 2000).unwrap(), []);
    assert_eq!(
        check_domain(&SlidingTile::<5, 5>::new(SlidingTile::<5, 5>::korf_goal()).unwrap(), 2000)
            .unwrap(),
        []
    );
    assert_eq!(
        check_domain(&SlidingTile::<12, 2>::new(SlidingTile::<12, 2>::korf_goal()).unwrap(), 2000)
            .unwrap(),
        []
    );
    assert_eq!(check_domain(&SequenceScore::from(fifteen), 2000).unwrap(), []);

    let shape = Shape::new(4, 3).unwrap();
    let puzzle = Puzzle::<u64>::new(shape, &shape.korf_goal(), &shape.korf_goal()).unwrap();
    let databases = PatternDatabases::build(&puzzle, 2, |_| Continue(())).unwrap();
    let faults = check_domain(&puzzle.with_patterns(&databases).unwrap(), 2000).unwrap();
    assert!(faults.iter().all(|fault| matches!(fault, Fault::Inconsistent { .. })), "{faults:?}");
    assert!(SlidingTile::<2, 2>::new([0, 1, 2, 3]).unwrap().with_patterns(&databases).is_err());
    assert!(PatternDatabases::build(&puzzle, 2, |_| Break(())).is_none());
}

#[test]
fn the_sequence_score_never_claims_an_optimum() {
    let puzzle =
        SequenceScore::<3, 3>::with_goal([2, 1, 6, 4, 0, 8, 7, 5, 3], [1, 2, 3, 8, 0, 4, 7, 6, 5])
            .unwrap();
    let start = puzzle.initial_state();
    assert_eq!(
        (puzzle.manhattan(start), puzzle.sequence_score(start), puzzle.heuristic(&start)),
        (12, 16, 60)
    );
    let outcome = Search::new(&puzzle).run().unwrap();
    assert!(
        outcome.status == Status::Solved
            && outcome.cost() >= Some(18)
            && outcome.lower_bound <= Some(18)
    );
    assert_eq!(Search::new(puzzle.base()).run().unwrap().cost(), Some(18));
}

#[test]
fn bad_boards_and_sizes_are_named() {
    let cause = |board: &[u8]| SlidingTile::<2, 2>::new(board).unwrap_err().cause;
    assert_eq!(cause(&[0, 1, 2]), "the board has 3 numbers, but 2x2 needs 4");
    assert_eq!(cause(&[0, 1, 1, 3]), "the board has the tile 1 twice");
    assert!(cause(&[1, 2, 3, 4]).starts_with("the board has the tile 4"));
    assert!(
        [(1, 9), (2, 13), (usize::MAX, 2)]
            .iter()
            .all(|&(width, height)| Shape::new(width, height).is_err())
    );
    let five = Shape::square(25).unwrap();
    assert!(Puzzle::<u64>::new(five, &five.korf_goal(), &five.korf_goal()).is_err());
}

#[test]
fn boards_are_found_in_any_layout() {
    let expected = vec![Ok(vec![1, 2, 5, 3, 4, 0, 6, 7, 8]), Ok(vec![8, 6, 7, 2, 5, 4, 3, 0, 1])];
    let layouts = [
        "1 2 5 3 4 0 6 7 8\n8 6 7 2 5 4 3 0 1\n",
        "board,cost\n\"[1, 2, 5, 3, 4, 0, 6, 7, 8]\",3\n\"[8, 6, 7, 2, 5, 4, 3, 0, 1]\",27\n",
        "2 puzzles from 1985\n8\t1,2,5,3,4,0,6,7,8\t3\t12345678901\n9\t8,6,7,2,5,4,3,0,1\t27\t7\n",
        "# two\neasy: 1;2;5;3;4;0;6;7;8\nhard: 8;6;7;2;5;4;3;0;1\n",
    ];
    for text in layouts.into_iter().flat_map(crate::resaved) {
        assert_eq!(parse_boards(&text, None), Ok(expected.clone()), "{text}");
    }
}

#[test]
fn a_layout_in_doubt_names_its_line() {
    let line = |text| parse_boards(text, None).unwrap_err().line;
    assert_eq!(line("1 2 5 3 4 0 6 7 8\n\n8 6 7 2 5 4 3 0\n"), Some(3));
    assert_eq!(line("title\n3 1 2 0 3\n"), Some(2));
    assert_eq!(line("1 2 3 0 4 5 7\n"), Some(1));
    assert_eq!(line("1 2 5\n3 4 0\n6 7 8\n"), Some(1));
    assert_eq!(line("only words\n"), Some(1));
    let rows = parse_boards("1 1 2 3\n0 1 2 3\n", None).unwrap();
    assert_eq!((rows[0].clone().unwrap_err().line, rows[1].is_ok()), (Some(1), true));
}

#[cfg(feature = "cache")]
#[test]
fn cached_tables_are_reused_and_never_trusted() {
    use std::fs;
    let (folder, shape) = (tempfile::tempdir().unwrap(), Shape::new(4, 3).unwrap());
    let puzzle = Puzzle::<u64>::new(shape, &shape.korf_goal(), &shape.korf_goal()).unwrap();
    let load = || PatternDatabases::cached(folder.path(), &puzzle, 1, |_| Continue(()));
    let [first, second] = std::thread::scope(|scope| {
        [scope.spawn(load), scope.spawn(load)].map(|thread| thread.join().unwrap())
    });
    assert!(first.0.is_some() && first.0 == second.0 && first.1.is_ok() && second.1.is_ok());

    let files: Vec<_> =
        fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    let (good, written) =
        (fs::read(file).unwrap(), fs::metadata(file).unwrap().modified().unwrap());
    assert!(load().0 == first.0 && fs::metadata(file).unwrap().modified().unwrap() == written);
    let flipped = |index: usize| [&good[..index], &[good[index] ^ 1], &good[index + 1..]].concat();
    for damaged in [flipped(16), flipped(good.len() / 2), good[..1000].to_vec()] {
        fs::write(file, damaged).unwrap();
        assert!(load().0 == first.0 && fs::read(file).unwrap() == good);
    }
    let (databases, saved) = PatternDatabases::cached(file, &puzzle, 1, |_| Continue(()));
    assert!(databases == first.0 && saved.is_err());
}
