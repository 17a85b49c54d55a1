//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use manystar::domains::tiles::Shape;

/// Parallel best-first search. With no options the result is optimal, uses the cores that help,
/// and stays within the machine's memory.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit code: 0 if every instance has a path; otherwise 2 for bad usage or input, 3 if any was stopped, 1 if any is unsolvable."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Solve sliding-tile puzzles
    Tiles(Tiles),
    /// Take missionaries and cannibals across a river
    Missionaries(Missionaries),
    /// Find paths on a Moving AI grid map
    Grid(Grid),
    /// Find paths in a DIMACS graph
    Graph(Graph),
    /// Find a plan for a SAS+ task from Fast Downward's translator
    Plan(Plan),
}

#[derive(Args)]
#[command(next_help_heading = "Search options")]
pub struct Options {
    /// The most threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Whether to tie threads to cores
    #[arg(long, global = true, default_value = "auto", ignore_case = true)]
    pub pin: Pin,
    /// The order in which states are taken
    #[arg(long, global = true, default_value = "astar", ignore_case = true)]
    pub algorithm: Algorithm,
    /// Weigh the heuristic by W: astar then finds a path within W times the optimum, and anytime
    /// starts from one [default: 1 for astar, 3 for anytime]
    #[arg(long, global = true, value_name = "W", value_parser = weight, allow_negative_numbers = true)]
    pub weight: Option<f64>,
    /// For each instance, such as 10s, 500ms or 2h
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// For each instance, such as 2GiB or 500MB
    #[arg(long, global = true, value_name = "SIZE")]
    pub memory_limit: Option<ByteSize>,
    /// Print one JSON object for each instance
    #[arg(long, global = true)]
    pub json: bool,
    /// Print every step of the path
    #[arg(long, global = true)]
    pub path: bool,
    /// Run as one rank of an MPI job
    #[arg(long, global = true)]
    pub mpi: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Pin {
    /// Only if there is one thread for each core
    Auto,
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Algorithm {
    /// An optimal path
    Astar,
    /// Any path, soon
    Greedy,
    /// Better and better paths, until one is optimal
    Anytime,
    /// An optimal path in little memory, for puzzles
    Ida,
}

impl Options {
    pub fn algorithm(&self) -> Result<manystar::Algorithm> {
        Ok(match (self.algorithm, self.weight) {
            (Algorithm::Astar, weight) => {
                weight.map_or(manystar::Algorithm::AStar, manystar::Algorithm::Weighted)
            }
            (Algorithm::Anytime, weight) => manystar::Algorithm::Anytime(weight.unwrap_or(3.0)),
            (Algorithm::Greedy, None) => manystar::Algorithm::Greedy,
            (Algorithm::Ida, None | Some(1.0)) => manystar::Algorithm::IterativeDeepening,
            (Algorithm::Greedy | Algorithm::Ida, Some(_)) => {
                bail!("--weight applies only to --algorithm astar and anytime")
            }
        })
    }

    pub fn pinning(&self) -> manystar::Pinning {
        match self.pin {
            Pin::Auto => manystar::Pinning::Auto,
            Pin::On => manystar::Pinning::On,
            Pin::Off => manystar::Pinning::Off,
        }
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("input").required(true))]
pub struct Tiles {
    /// The tile in each cell, row by row, with 0 for the blank: "1 2 5 3 4 0 6 7 8"
    #[arg(group = "input")]
    pub board: Option<String>,
    /// A file with a board on each line
    #[arg(long, group = "input", value_name = "F")]
    pub file: Option<PathBuf>,
    /// The size of a board that is not square
    #[arg(long, value_name = "WxH", value_parser = shape)]
    pub size: Option<Shape>,
    /// The board to reach [default: 0 1 2 …]
    #[arg(long, value_name = "BOARD")]
    pub goal: Option<String>,
    #[arg(long, default_value = "manhattan", ignore_case = true)]
    pub heuristic: TileHeuristic,
    /// Where pattern databases are kept [default: manystar in your cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Stop when memory runs out, instead of going on depth-first
    #[arg(long)]
    pub no_hand_over: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TileHeuristic {
    /// Each tile's distance from its goal
    Manhattan,
    /// Nilsson's sequence score, which finds a longer path sooner
    Sequence,
    /// Pattern databases, which are built once and then far faster
    Pdb,
}

#[derive(Args)]
pub struct Missionaries {
    #[arg(value_name = "M")]
    pub missionaries: u32,
    #[arg(value_name = "C")]
    pub cannibals: u32,
    pub seats: u32,
}

#[derive(Args)]
#[command(group = ArgGroup::new("input").required(true))]
pub struct Grid {
    /// A .map file
    pub map: PathBuf,
    /// The start's column and row, from 0,0 at the top left
    #[arg(long, group = "input", requires = "to", value_name = "X,Y", value_parser = cell, allow_hyphen_values = true)]
    pub from: Option<(i64, i64)>,
    /// The goal's column and row
    #[arg(long, conflicts_with = "scen", value_name = "X,Y", value_parser = cell, allow_hyphen_values = true)]
    pub to: Option<(i64, i64)>,
    /// A .scen file of queries, whose lengths are compared with those found
    #[arg(long, group = "input", value_name = "F")]
    pub scen: Option<PathBuf>,
    /// The directions that a path may take
    #[arg(long, default_value = "8", value_parser = ["4", "8"])]
    pub moves: String,
    /// Use plain A* instead of jump points
    #[arg(long)]
    pub no_jump: bool,
    /// Draw the map, the explored cells and the path (of the last query)
    #[arg(long, value_name = "F")]
    pub png: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("input").required(true))]
pub struct Graph {
    /// A .gr or .gr.gz file
    #[arg(value_name = "F.gr")]
    pub graph: PathBuf,
    /// The nodes' coordinates, to guide the search
    #[arg(long, value_name = "F.co")]
    pub coords: Option<PathBuf>,
    /// The source node, counted from 1
    #[arg(long, group = "input", requires = "to", value_name = "N", allow_negative_numbers = true)]
    pub from: Option<i64>,
    /// The target node
    #[arg(long, conflicts_with = "queries", value_name = "N", allow_negative_numbers = true)]
    pub to: Option<i64>,
    /// A file with a source and a target on each line
    #[arg(long, group = "input", value_name = "F")]
    pub queries: Option<PathBuf>,
    /// Never compute landmarks, however many queries there are
    #[arg(long)]
    pub no_landmarks: bool,
}

#[derive(Args)]
pub struct Plan {
    /// The translator's output
    #[arg(value_name = "F.sas")]
    pub task: PathBuf,
    /// [default: the strongest that is admissible for the task; ff for --algorithm greedy]
    #[arg(long, ignore_case = true)]
    pub heuristic: Option<PlanHeuristic>,
    /// Write the plan in the sas_plan format
    #[arg(long, value_name = "F")]
    pub plan_file: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PlanHeuristic {
    Blind,
    Hmax,
    /// Not for tasks with conditional effects or axioms
    Lmcut,
    /// May overestimate, so the plan may not be optimal
    Ff,
}

fn weight(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|weight| (1.0..f64::INFINITY).contains(weight))
        .context("expected a number of at least 1")
}

/// A bare number is in seconds.
fn duration(text: &str) -> Result<Duration> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}

fn shape(text: &str) -> Result<Shape> {
    let (width, height) =
        text.split_once(['x', 'X', '×']).context("expected a width and a height, such as 4x3")?;
    Ok(Shape::new(width.trim().parse()?, height.trim().parse()?)?)
}

fn cell(text: &str) -> Result<(i64, i64)> {
    let (x, y) = text
        .trim_matches(['(', ')', ' '])
        .split_once(',')
        .context("expected a column and a row, such as 12,7")?;
    Ok((x.trim().parse()?, y.trim().parse()?))
}
