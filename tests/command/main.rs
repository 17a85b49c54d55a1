//! The `manystar` command, as a user or a script meets it.

#[cfg(feature = "mpi")]
mod mpi;

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_manystar");

/// A 24-puzzle that no test has time to solve.
const HARD: &str = "14,5,9,2,18,8,23,19,12,17,15,0,10,20,4,6,11,21,1,7,24,3,16,22,13";

/// Runs among the fixtures. No argument has a space in it.
fn command(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split(' '))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"));
    command
}

struct Run {
    code: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        Self {
            code: status.code(),
            out: String::from_utf8(stdout).unwrap(),
            err: String::from_utf8_lossy(&stderr).into_owned(),
        }
    }
}

impl Run {
    /// One field of each object.
    fn column(&self, field: &str) -> Value {
        self.out
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()[field].take())
            .collect()
    }
}

fn run(arguments: &str) -> Run {
    command(PROGRAM, arguments).output().unwrap().into()
}

#[test]
fn people_get_the_answer_first() {
    let answer = run("tiles 1,2,5,3,4,0,6,7,8");
    assert!(
        answer.out.starts_with("3 moves, proved optimal\nSlide the tiles: 5 2 1\n3 expanded, "),
        "{}",
        answer.out
    );
    assert!(
        run("tiles --file boards.txt").out.contains("3 instances (3 optimal): total cost 30, ")
    );
    assert!(
        run("grid yard.map --scen yard.scen")
            .out
            .ends_with("All 3 proved lengths match the file's\n")
    );
    assert!(
        run("tiles 8,6,7,2,5,4,3,0,1 --heuristic sequence")
            .out
            .contains("moves, not proved optimal")
    );
}

#[test]
fn scripts_get_every_field_and_the_path() {
    let paths = [
        ("tiles 1,0,2,3", json!(1), json!([[1, 0, 2, 3], [0, 1, 2, 3]])),
        (
            "tiles 0,1,2,3,4,5 --size 3x2 --goal 3,1,2,0,4,5 --heuristic pdb --cache-dir .",
            json!(1),
            json!([[0, 1, 2, 3, 4, 5], [3, 1, 2, 0, 4, 5]]),
        ),
        ("missionaries 1 1 2", json!(1), json!([[1, 1, true], [0, 0, false]])),
        ("grid yard.map --from 0,3 --to 3,3", json!(3.0), json!([[0, 3], [1, 3], [2, 3], [3, 3]])),
        ("graph town.gr --coords town.co --from 1 --to 4", json!(10), json!([1, 2, 3, 4])),
        ("plan ferry.sas", json!(6), json!(["board car", "sail east", "land car"])),
    ];
    for (arguments, cost, path) in paths {
        for options in [
            "--threads 1",
            "--algorithm ida --pin on",
            "--algorithm anytime --time-limit 1h --memory-limit 1GiB",
        ] {
            let run = run(&format!("{arguments} --json --path {options}"));
            let fields = ["status", "cost", "lower_bound", "stopped_by", "path"]
                .map(|field| run.column(field)[0].take());
            assert_eq!(
                (run.code, fields),
                (
                    Some(0),
                    [json!("optimal"), cost.clone(), cost.clone(), Value::Null, path.clone()]
                ),
                "{arguments}"
            );
            assert!(
                ["expanded", "generated", "threads", "seconds"]
                    .iter()
                    .all(|field| run.column(field)[0].is_number())
            );
        }
    }
}

#[test]
fn the_exit_code_tells_what_happened() {
    let cases = [
        ("missionaries 4 4 2".to_owned(), 1, "unsolvable", None),
        ("tiles 0,2,1,3".to_owned(), 1, "unsolvable", None),
        ("tiles 0,1,1,3".to_owned(), 2, "error", None),
        ("missionaries 70000 1 1".to_owned(), 2, "error", None),
        ("grid yard.map --from 2,0 --to -1,0".to_owned(), 2, "error", None),
        (format!("tiles {HARD} --time-limit 20ms"), 3, "stopped", Some("time")),
        (format!("tiles {HARD} --memory-limit 8MiB --no-hand-over"), 3, "stopped", Some("memory")),
        (format!("tiles {HARD} --weight 5"), 0, "solved", None),
    ];
    for (arguments, code, status, limit) in cases {
        let run = run(&format!("{arguments} --json"));
        assert_eq!(
            (run.code, run.column("status"), run.column("stopped_by")),
            (Some(code), json!([status]), json!([limit])),
            "{arguments}"
        );
    }
}

#[test]
fn bad_usage_and_input_name_their_cause() {
    let cases = [
        ("tiles 1,2,3,0,4,5", "unless its size is given"),
        ("tiles 1,0,2,3 --weight 0.5", "at least 1"),
        ("tiles 1,0,2,3 --algorithm greedy --weight 2", "--weight applies only"),
        ("tiles 1,0,2,3 --threads 0", "--threads"),
        ("tiles --file nowhere.txt", "nowhere.txt: "),
        (
            "graph yard.map --from 1 --to 2",
            "yard.map: line 8: the file has no line `p sp NODES ARCS`",
        ),
        ("plan ferry.sas --heuristic lmcut", "LM-cut is unsound"),
        ("plan ferry.sas --plan-file nowhere/plan", "cannot write nowhere/plan"),
        #[cfg(not(feature = "mpi"))]
        ("missionaries 3 3 2 --mpi", "--features mpi"),
    ];
    for (arguments, message) in cases {
        let run = run(arguments);
        assert!(
            run.code == Some(2) && run.out.is_empty() && run.err.contains(message),
            "{arguments}: {}",
            run.err
        );
    }
}

#[test]
fn a_bad_query_loses_none_of_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let [queries, packed] = ["queries.csv", "town.gr.gz"].map(|name| folder.path().join(name));
    let utf16: Vec<u8> = "\u{feff}from,to\r\n1,4\r\n1,9\r\n1,5\r\n4,3\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(&queries, utf16).unwrap();
    flate2::write::GzEncoder::new(fs::File::create(&packed).unwrap(), flate2::Compression::fast())
        .write_all(include_bytes!("../fixtures/town.gr"))
        .unwrap();
    let run = run(&format!("graph {} --queries {} --json", packed.display(), queries.display()));
    assert_eq!((run.code, run.column("cost")), (Some(2), json!([10, null, null, 13])));
    assert_eq!(run.column("status"), json!(["optimal", "error", "unsolvable", "optimal"]));
    assert!(
        run.column("message")[1]
            .as_str()
            .unwrap()
            .ends_with("queries.csv: line 3: the target is 9, but the nodes are 1 to 5")
    );
}

#[test]
fn a_length_that_differs_is_shown() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, include_str!("../fixtures/yard.scen").replace("5.00", "5.01")).unwrap();
    let run = run(&format!("grid yard.map --scen {}", file.path().display()));
    assert!(
        run.out.contains("differs: line 3 has 5.01\n")
            && run.out.contains("1 of 3 proved lengths differ"),
        "{}",
        run.out
    );
}

#[test]
fn plans_and_pictures_are_written() {
    let folder = tempfile::tempdir().unwrap();
    let [plan, picture] = ["sas_plan", "yard.png"].map(|name| folder.path().join(name));
    assert_eq!(
        run(&format!("plan ferry.sas --time-limit 0 --plan-file {}", plan.display())).code,
        Some(3)
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    run(&format!("plan ferry.sas --plan-file {}", plan.display()));
    assert_eq!(
        fs::read_to_string(plan).unwrap(),
        "(board car)\n(sail east)\n(land car)\n; cost = 6 (general cost)\n"
    );

    run(&format!("grid yard.map --from 0,0 --to 4,0 --no-jump --png {}", picture.display()));
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(picture).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    assert!((0..7).all(|ink| pixels.contains(&ink)));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mut child = command(PROGRAM, "missionaries 0 65535 3 --path")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, run.err.as_str()), (Some(0), ""));
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_is_known() {
    use std::io::{BufRead, BufReader};
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &file,
        format!("{}\n{HARD}\n{HARD}\n", (0..25).map(|tile| format!("{tile} ")).collect::<String>()),
    )
    .unwrap();
    let mut child = command(PROGRAM, &format!("tiles --json --file {}", file.path().display()))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains(r#""status":"optimal""#));
    assert!(
        command("sh", "-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
    );
    assert_eq!(lines.filter(|line| line.contains(r#""stopped_by":"cancel""#)).count(), 2);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[cfg(target_os = "linux")]
#[test]
fn the_search_stops_before_its_address_space_runs_out() {
    let run = Run::from(
        command("sh", "-c")
            .arg(format!(
                "ulimit -v 500000; exec {PROGRAM} tiles {HARD} --no-hand-over --json --threads 2"
            ))
            .output()
            .unwrap(),
    );
    assert_eq!((run.code, run.column("stopped_by")), (Some(3), json!(["memory"])), "{}", run.err);
}
