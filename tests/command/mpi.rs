//! Real jobs under Open MPI's `mpirun`. The example `cluster` must have been built.

use std::path::Path;

use serde_json::json;

use crate::{HARD, PROGRAM, Run, command, run};

/// Instance 12 of Korf's hundred.
const FIFTEEN: &str = "14,1,9,6,4,8,12,5,7,2,3,0,10,11,13,15";

const TCP: &str = "--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo";

/// A job that hangs is ended, with an exit code that no test expects.
fn mpirun(arguments: &str) -> Run {
    command(
        "mpirun",
        &format!("--allow-run-as-root --oversubscribe --bind-to none --timeout 100 {arguments}"),
    )
    .output()
    .unwrap()
    .into()
}

/// Runs an ignored test of this file as a job.
fn ranks(count: usize, test: &str) -> Run {
    let this = std::env::current_exe().unwrap();
    mpirun(&format!("-np {count} {} --ignored --nocapture {test}", this.display()))
}

fn example() -> String {
    Path::new(PROGRAM).with_file_name("examples").join("cluster").display().to_string()
}

#[test]
fn any_number_of_ranks_gives_the_answer_of_one_process() {
    let tiles = format!("tiles {FIFTEEN}");
    let problems = [
        &tiles,
        "missionaries 40 38 5",
        "missionaries 4 4 2",
        "plan ferry.sas",
        "graph town.gr --queries town.tsv",
        "grid yard.map --scen yard.scen",
    ];
    let jobs = [
        ("-np 1".to_owned(), 1),
        ("-np 2".to_owned(), 2),
        (format!("{TCP} -np 3"), 1),
        ("-np 5".to_owned(), 1),
    ];
    for problem in problems {
        let alone = run(&format!("{problem} --json --path"));
        for (job, threads) in &jobs {
            let together = mpirun(&format!(
                "{job} {PROGRAM} {problem} --json --path --mpi --threads {threads}"
            ));
            assert_eq!(together.code, alone.code, "{job} {problem}: {}", together.err);
            for field in ["status", "cost", "lower_bound"] {
                assert_eq!(together.column(field), alone.column(field), "{job} {problem}");
            }
            let ends = |run: &Run| {
                run.column("path")[0]
                    .as_array()
                    .map(|path| (path.len(), path[0].clone(), path[path.len() - 1].clone()))
            };
            assert_eq!(ends(&together), ends(&alone), "{job} {problem}");
        }
    }
}

#[test]
fn the_path_is_whole_and_most_states_stay_at_home() {
    let run = mpirun(&format!("-np 3 {PROGRAM} tiles {FIFTEEN} --json --path --mpi"));
    let boards: Vec<Vec<u8>> = serde_json::from_value(run.column("path")[0].take()).unwrap();
    assert_eq!(boards.len(), 46);
    for pair in boards.windows(2) {
        let changed: Vec<usize> = (0..16).filter(|&cell| pair[0][cell] != pair[1][cell]).collect();
        assert!(
            matches!(changed[..], [a, b] if pair[0][a] * pair[0][b] == 0 && (b == a + 4 || (b == a + 1 && b % 4 > 0)))
        );
    }
    assert!((0.01..0.3).contains(&run.column("share_sent")[0].as_f64().unwrap()));
}

#[test]
fn a_limit_on_one_rank_stops_all_with_a_true_bound() {
    for (limit, name) in [("--time-limit 200ms", "time"), ("--memory-limit 8MiB", "memory")] {
        let rank = format!("{PROGRAM} tiles {HARD} --json --mpi");
        let run = mpirun(&format!("-np 2 {rank} : -np 1 {rank} {limit}"));
        assert_eq!((run.code, run.column("stopped_by")), (Some(3), json!([name])), "{}", run.err);
        assert!((71..=95).contains(&run.column("lower_bound")[0].as_u64().unwrap()));
    }
}

#[test]
fn ranks_that_disagree_say_so() {
    for (other, message) in [
        ("missionaries 3 3 3", "hold different problems"),
        ("plan nowhere.sas", "rank 1: it left the job"),
    ] {
        let run = mpirun(&format!(
            "-np 1 {PROGRAM} missionaries 3 3 2 --mpi : -np 1 {PROGRAM} {other} --mpi"
        ));
        assert!(
            run.code == Some(2) && run.out.is_empty() && run.err.contains(message),
            "{}",
            run.err
        );
    }
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    let rank = format!("{PROGRAM} tiles {HARD} --mpi");
    let run = mpirun(&format!("-np 1 {rank} : -np 1 timeout --foreground -s KILL 2 {rank}"));
    assert!(run.code == Some(137) && run.out.is_empty(), "{:?} {}", run.code, run.err);
}

#[test]
fn a_users_own_domain_runs_on_a_cluster() {
    let run = mpirun(&format!("-np 3 {} 8", example()));
    assert!(run.out.starts_with("8 discs take 33 moves\n"), "{} {}", run.out, run.err);
}

/// What each rank of the test below runs.
#[test]
#[ignore = "a rank of another test"]
fn rank_of_a_job_that_goes_wrong() {
    let mut cluster = manystar::cluster::Cluster::join().unwrap();
    assert!(manystar::cluster::Cluster::join().is_err());
    let (is_second, cancel) = (cluster.rank() == 1, manystar::Cancel::new());
    let search = |fault: fn(&manystar::Cancel) -> i32| {
        let cancel = cancel.clone();
        let successors = move |&n: &u64| {
            [2 * n % (1 << 40), 2 * n % (1 << 40) + 1].map(|next| {
                (next, if is_second && (5000..5050).contains(&n) { fault(&cancel) } else { 1 })
            })
        };
        manystar::Search::dijkstra(1, successors, |&n| n == 1 << 20)
    };
    let (cancelled, _) =
        cluster.run(search(|cancel| (cancel.cancel(), 1).1).cancel_on(&cancel)).unwrap();
    assert!(
        cancelled.stopped_by == Some(manystar::Limit::Cancel)
            && cancelled.lower_bound <= Some(20)
            && cancelled.closest.is_some()
    );
    assert!(cluster.run(search(|_| 1).expansion_limit(1001)).unwrap().0.stats.expanded <= 1001);
    let error = cluster.run(search(|_| -1)).unwrap_err().to_string();
    assert!(error.contains("a step costs -1"), "{error}");
    let _ = cluster.run(search(|_| panic!("the last fault")));
}

#[test]
fn cancellation_errors_and_panics_reach_every_rank() {
    let run = ranks(3, "rank_of_a_job_that_goes_wrong");
    assert!(
        run.code == Some(101)
            && run.err.contains("the last fault")
            && !run.out.contains("test result"),
        "{}",
        run.err
    );
}

#[test]
#[ignore = "a rank of another test"]
fn rank_of_a_job_with_a_slow_one() {
    let mut cluster = manystar::cluster::Cluster::join().unwrap();
    let delay = std::time::Duration::from_millis(4 * cluster.rank() as u64);
    // Free steps lead from 0 to the goal, and beside each grows a tree that is never needed.
    let steps = |&n: &u64| {
        std::thread::sleep(delay);
        let branches = (0..4).map(move |child| (1000 + (4 * n + child) % (1 << 60), 1_u32));
        branches.chain((n < 400).then_some((n + 1, 0)))
    };
    let search = manystar::Search::dijkstra(0, steps, |&n| n == 400).threads(1);
    let (outcome, traffic) = cluster.run(search).unwrap();
    assert_eq!(outcome.cost(), Some(0));
    assert!(traffic.expanded_by_rank[0] < 100_000, "{traffic:?}");
}

#[test]
fn a_fast_rank_waits_for_a_slow_one() {
    let run = ranks(2, "rank_of_a_job_with_a_slow_one");
    assert_eq!((run.code, run.out.matches("1 passed").count()), (Some(0), 2), "{}", run.err);
}
