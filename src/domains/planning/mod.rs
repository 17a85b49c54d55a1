//! Classical planning, on the SAS+ tasks that Fast Downward's translator writes.
//!
//! A task's states take as many words as its variables need, which is known only at run time.
//! [`Task::with_problem`] picks the type, and hands the problem to code that is generic over it.
//!
//! ```
//! use manystar::Search;
//! use manystar::domains::planning::{Problem, Solver, Task, Words};
//!
//! struct Plan;
//!
//! impl<'t> Solver<'t> for Plan {
//!     type Output = Result<Option<Vec<&'t str>>, manystar::Error>;
//!
//!     fn solve<W: Words>(self, problem: Problem<'t, W>) -> Self::Output {
//!         Ok(Search::new(&problem).run()?.path.map(|path| problem.operator_names(&path)))
//!     }
//! }
//!
//! # let text = include_str!("../../../tests/fixtures/ferry.sas");
//! let task = Task::parse(text)?;
//! let plan = task.with_problem(task.strongest_heuristic(), Plan)??;
//! assert_eq!(plan.expect("it is solvable")[0], "board car");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod applicable;
mod axioms;
mod landmark_cut;
mod packing;
mod problem;
mod reader;
mod relaxation;
mod task;

pub use packing::Words;
pub use problem::{Problem, Solver};
pub use task::{Heuristic, Task};
