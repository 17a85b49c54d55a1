//! `manystar tiles`.

use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Context, Result, anyhow};
use manystar::domains::tiles::{PatternDatabases, Puzzle, Shape, Word, parse_board, parse_boards};
use manystar::{Path, Status};
use serde_json::Value;

use crate::args::{TileHeuristic, Tiles};
use crate::files;
use crate::report::{Describe, Report, counted};
use crate::session::{Session, StatusLine};

/// No search of a board of up to this many cells is long enough to need several threads.
const SMALL_BOARD: usize = 10;

type Board = Result<Vec<u8>, String>;

pub fn run(args: &Tiles, session: &mut Session) -> Result<()> {
    session.settings.hands_over = !args.no_hand_over;
    let boards: Vec<Board> = match (&args.file, &args.board) {
        (Some(file), _) => {
            let boards = files::read(file, |text| parse_boards(text, args.size))?;
            session.output.begin_table();
            boards
                .into_iter()
                .map(|board| board.map_err(|error| format!("{}: {error}", file.display())))
                .collect()
        }
        (None, board) => vec![
            parse_board(board.as_deref().unwrap_or_default()).map_err(|error| error.to_string()),
        ],
    };
    let cells = boards.iter().flatten().next().map(Vec::len);
    let shape = match args.size.map_or_else(|| Shape::square(cells.unwrap_or(4)), Ok) {
        Ok(shape) => shape,
        Err(error) => return session.print(Report::error(error)),
    };
    let goal = args.goal.as_deref().map_or(Ok(shape.korf_goal()), parse_board).context("--goal")?;
    if shape.cells() <= 16 {
        solve::<u64>(args, session, shape, &boards, &goal)
    } else {
        solve::<u128>(args, session, shape, &boards, &goal)
    }
}

fn solve<B: Word>(
    args: &Tiles,
    session: &mut Session,
    shape: Shape,
    boards: &[Board],
    goal: &[u8],
) -> Result<()> {
    let puzzle = |board: &Board| {
        anyhow::Ok(Puzzle::<B>::new(
            shape,
            board.as_ref().map_err(|error| anyhow!("{error}"))?,
            goal,
        )?)
    };
    let solvable = boards.iter().flat_map(puzzle).find(Puzzle::is_solvable);
    let databases = match (args.heuristic, solvable) {
        (TileHeuristic::Pdb, Some(puzzle)) => databases(args, session, &puzzle)?,
        _ => None,
    };
    let (searcher, queries, describe) =
        (&mut session.searcher(), (boards, shape.cells() <= SMALL_BOARD), &Slides(shape));
    let hint = |_: &Board, report: &mut Report| {
        if report.status == Some(Status::Unsolvable) && args.goal.is_none() && args.file.is_none() {
            report
                .remark
                .get_or_insert_with(|| "the goal is 0 1 2 …, unless --goal gives another".into());
        }
    };
    match (args.heuristic, &databases) {
        (_, Some(databases)) => session.solve_all(
            searcher,
            queries,
            |board| anyhow::Ok(puzzle(board)?.with_patterns(databases)?),
            describe,
            hint,
        ),
        (TileHeuristic::Sequence, _) => session.solve_all(
            searcher,
            queries,
            |board| anyhow::Ok(puzzle(board)?.with_sequence_score()),
            describe,
            hint,
        ),
        _ => session.solve_all(searcher, queries, puzzle, describe, hint),
    }
}

/// `None` if interrupted.
fn databases<B: Word>(
    args: &Tiles,
    session: &mut Session,
    puzzle: &Puzzle<B>,
) -> Result<Option<PatternDatabases>> {
    let folder = args.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("manystar")));
    let folder = folder
        .context("there is no cache folder for the pattern databases; give one with --cache-dir")?;
    let (databases, saved) = session.prepare(|settings| {
        let status = StatusLine::new();
        PatternDatabases::cached(&folder, puzzle, settings.threads(), |done| {
            status.show(|| format!("building pattern databases: {:.0}%", 100.0 * done));
            if settings.cancel.is_cancelled() { Break(()) } else { Continue(()) }
        })
    });
    if let Err(error) = saved {
        session.output.note(&format!(
            "warning: the pattern databases were not saved in {}: {error}",
            folder.display()
        ))?;
    }
    Ok(databases)
}

struct Slides(Shape);

impl<B: Word> Describe<B, u16> for Slides {
    fn cost(&self, cost: &str) -> String {
        counted(cost, "move")
    }

    fn steps(&self, path: &Path<B, u16>) -> Vec<Value> {
        path.states
            .iter()
            .map(|board| (0..self.0.cells()).map(|cell| board.tile(cell)).collect())
            .collect()
    }

    fn moves(&self, path: &Path<B, u16>) -> (&'static str, Vec<String>) {
        (
            "Slide the tiles",
            path.states.windows(2).map(|pair| pair[1].tile(pair[0].blank()).to_string()).collect(),
        )
    }
}
