//! Prints reports: as JSON, as an answer, or as a table.

use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

use indicatif::{BinaryBytes, HumanCount};
use manystar::{Limit, Status};

use crate::report::{Detail, Report, counted, show};

/// Without `--path`, a longer list of moves loses its middle.
const MOST_MOVES: usize = 120;

/// How the program ends. A later one overrides an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Solved,
    Unsolvable,
    Stopped,
    BadInput,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Solved => 0,
            Exit::Unsolvable => 1,
            Exit::BadInput => 2,
            Exit::Stopped => 3,
        }
    }
}

pub struct Output {
    out: BufWriter<Box<dyn Write>>,
    err: Box<dyn Write>,
    is_json: bool,
    with_path: bool,
    table: Option<Table>,
    exit: Exit,
}

/// The totals of a file of instances.
struct Table {
    began: Instant,
    rows: usize,
    by_status: Vec<(String, usize)>,
    cost: f64,
    expanded: u64,
    peak_memory: usize,
}

impl Output {
    pub fn new(is_json: bool, with_path: bool, is_silent: bool) -> Self {
        let (out, err): (Box<dyn Write>, Box<dyn Write>) = if is_silent {
            (Box::new(io::sink()), Box::new(io::sink()))
        } else {
            (Box::new(io::stdout()), Box::new(io::stderr()))
        };
        Self { out: BufWriter::new(out), err, is_json, with_path, table: None, exit: Exit::Solved }
    }

    /// Says that a file of instances follows.
    pub fn begin_table(&mut self) {
        self.table = Some(Table {
            began: Instant::now(),
            rows: 0,
            by_status: Vec::new(),
            cost: 0.0,
            expanded: 0,
            peak_memory: 0,
        });
    }

    pub fn detail(&self) -> Detail {
        match (self.is_json, self.with_path) {
            (true, true) => Detail::Steps,
            (false, with_path) if with_path || self.table.is_none() => Detail::Moves,
            _ => Detail::Nothing,
        }
    }

    pub fn print(&mut self, report: Report) -> io::Result<()> {
        self.exit = self.exit.max(match report.status {
            Some(Status::Optimal | Status::Solved) => Exit::Solved,
            Some(Status::Unsolvable) => Exit::Unsolvable,
            Some(Status::Stopped) => Exit::Stopped,
            None => Exit::BadInput,
        });
        if let Some(message) = &report.message {
            self.out.flush()?;
            writeln!(self.err, "error: {message}")?;
        }
        if self.is_json {
            return writeln!(self.out, "{}", report.into_json(self.with_path));
        }
        match &mut self.table {
            Some(table) => table.row(&mut self.out, &report)?,
            None if report.status.is_none() => return Ok(()),
            None => writeln!(self.out, "{}", answer(&report))?,
        }
        if let Some((heading, moves)) = report.moves.as_ref().filter(|(_, moves)| !moves.is_empty())
        {
            self.moves(heading, moves)?;
        }
        if self.table.is_none() {
            writeln!(self.out, "{}", statistics(&report))?;
        }
        Ok(())
    }

    /// A line for people that is no part of the result.
    pub fn note(&mut self, text: &str) -> io::Result<()> {
        self.out.flush()?;
        writeln!(self.err, "{text}")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Prints the total of a table, and then `verdict` if there is one.
    pub fn end_table(&mut self, verdict: Option<&str>) -> io::Result<()> {
        if let Some(table) = self.table.take().filter(|_| !self.is_json) {
            let statuses: Vec<_> =
                table.by_status.iter().map(|(status, count)| format!("{count} {status}")).collect();
            write!(
                self.out,
                "{} ({}): total cost {}, ",
                counted(table.rows, "instance"),
                statuses.join(", "),
                show(&table.cost.into())
            )?;
            let (expanded, memory) =
                (HumanCount(table.expanded), BinaryBytes(table.peak_memory as u64));
            writeln!(
                self.out,
                "{expanded} expanded, {}, at most {memory}",
                seconds(table.began.elapsed())
            )?;
            verdict.map_or(Ok(()), |verdict| writeln!(self.out, "{verdict}"))?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<Exit> {
        self.end_table(None)?;
        self.out.flush().map(|()| self.exit)
    }

    fn moves(&mut self, heading: &str, moves: &[String]) -> io::Result<()> {
        // Words go on one line, and phrases on a line each.
        let separator = if moves.iter().any(|text| text.contains(' ')) { "\n  " } else { " " };
        write!(self.out, "{heading}:")?;
        let omitted = if self.with_path {
            0..0
        } else {
            MOST_MOVES / 2..moves.len().saturating_sub(MOST_MOVES / 2)
        };
        for (index, text) in moves.iter().enumerate() {
            if !omitted.contains(&index) {
                write!(self.out, "{separator}{}", text.replace(char::is_control, "\u{fffd}"))?;
            } else if index == omitted.start {
                write!(self.out, "{separator}… ({} more; --path shows all) …", omitted.len())?;
            }
        }
        writeln!(self.out)
    }
}

impl Table {
    fn row(&mut self, out: &mut impl Write, report: &Report) -> io::Result<()> {
        if self.rows == 0 {
            writeln!(
                out,
                "{:>6}  {:<10}  {:>14}  {:>14}  {:>10}",
                "#", "status", "cost", "expanded", "seconds"
            )?;
        }
        let (status, stats) = (report.status_name(), &report.stats);
        self.rows += 1;
        match self.by_status.iter_mut().find(|(name, _)| *name == status) {
            Some((_, count)) => *count += 1,
            None => self.by_status.push((status.clone(), 1)),
        }
        self.cost += report.cost.as_f64().unwrap_or(0.0);
        self.expanded += stats.expanded;
        self.peak_memory = self.peak_memory.max(stats.peak_memory);

        let (cost, expanded) = (show(&report.cost), HumanCount(stats.expanded).to_string());
        write!(
            out,
            "{:>6}  {status:<10}  {cost:>14}  {expanded:>14}  {:>10.6}",
            self.rows,
            stats.elapsed.as_secs_f64()
        )?;
        for remark in [shortfall(report).as_ref(), report.remark.as_ref()].into_iter().flatten() {
            write!(out, "  {remark}")?;
        }
        writeln!(out)
    }
}

fn answer(report: &Report) -> String {
    let shortfall = shortfall(report).unwrap_or_default();
    match report.status {
        Some(Status::Optimal) => format!("{}, proved optimal", report.headline),
        Some(Status::Solved) => format!("{}, not proved optimal: {shortfall}", report.headline),
        Some(Status::Stopped) => format!("No path yet: {shortfall}"),
        Some(Status::Unsolvable) | None => "Unsolvable: there is no path".to_owned(),
    }
}

/// What is known of a search that did not prove its answer.
fn shortfall(report: &Report) -> Option<String> {
    report.status.filter(|status| matches!(status, Status::Solved | Status::Stopped))?;
    let cause = match report.stopped_by {
        Some(Limit::Cancel) => "interrupted; ".to_owned(),
        Some(limit) => format!("stopped by the {limit} limit; "),
        None => String::new(),
    };
    Some(format!("{cause}the optimum is at least {}", show(&report.lower_bound)))
}

fn statistics(Report { stats, remark, .. }: &Report) -> String {
    let (expanded, generated) = (HumanCount(stats.expanded), HumanCount(stats.generated));
    let (time, threads, memory) = (
        seconds(stats.elapsed),
        counted(stats.threads(), "thread"),
        BinaryBytes(stats.peak_memory as u64),
    );
    let remark = remark.as_ref().map(|remark| format!("; {remark}")).unwrap_or_default();
    format!("{expanded} expanded, {generated} generated, {time} on {threads}, {memory}{remark}")
}

fn seconds(time: Duration) -> String {
    if time.as_secs() > 0 {
        format!("{:.2} s", time.as_secs_f64())
    } else {
        format!("{:.2} ms", time.as_secs_f64() * 1e3)
    }
}
