//! The `manystar` command: parses its arguments, calls the library, and prints.

mod args;
mod files;
mod graph;
mod grid;
mod missionaries;
mod output;
mod picture;
mod plan;
mod report;
mod session;
mod tiles;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Arguments, Command};
use crate::output::Exit;
use crate::session::Session;

fn main() -> ExitCode {
    let Arguments { command, options } = Arguments::parse();
    let exit = Session::new(options).and_then(|mut session| {
        let result = match command {
            Command::Tiles(args) => tiles::run(&args, &mut session),
            Command::Missionaries(args) => missionaries::run(&args, &mut session),
            Command::Grid(args) => grid::run(&args, &mut session),
            Command::Graph(args) => graph::run(&args, &mut session),
            Command::Plan(args) => plan::run(&args, &mut session),
        };
        match result {
            // The first rank reports it, as its own or as this one's leaving.
            Err(_) if session.is_silent() => Ok(Exit::BadInput),
            result => result.and_then(|()| session.finish()),
        }
    });
    ExitCode::from(exit.unwrap_or_else(complain).code())
}

fn complain(error: anyhow::Error) -> Exit {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Exit::Solved;
    }
    let _ = writeln!(io::stderr(), "error: {error:#}");
    Exit::BadInput
}
