//! Reads lists of queries, as people type them and spreadsheets save them.

use crate::domains::InputError;
use crate::domains::input::{Line, at_end, lines};

/// What a header may call the two ends of a query.
const SOURCE_NAMES: [&str; 6] = ["source", "from", "origin", "src", "start", "s"];
const TARGET_NAMES: [&str; 8] = ["target", "to", "destination", "dest", "dst", "goal", "end", "t"];

/// What may set a spreadsheet's cells apart. A line is split at the first of these that it has.
const SEPARATORS: [char; 4] = [';', ',', '\t', '|'];

/// One row of a file of queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// Its line in the file.
    pub line: usize,
    /// The source, which may not be a node.
    pub from: i64,
    /// The target, likewise.
    pub to: i64,
}

/// Reads a source and a target from the first two columns of each row, after any title or header,
/// or from the columns that the header names so. DIMACS `.p2p` files, whose rows are `q FROM TO`,
/// are read too.
///
/// # Errors
/// Names the first row that has no whole numbers there, or a header that leaves the columns in doubt.
pub fn parse_queries(text: &str) -> Result<Vec<Query>, InputError> {
    let mut rows =
        lines(text).filter(|line| !line.is_comment() && !line.starts_with("c")).peekable();
    let is_number =
        |field: &str| field.parse::<f64>().is_ok() || field.chars().all(char::is_numeric);
    let titles: Vec<_> =
        std::iter::from_fn(|| rows.next_if(|&line| !columns(line).next().is_some_and(is_number)))
            .collect();
    // A row of units or remarks may follow the one that names the columns.
    let names_source = |&&line: &&Line<'_>| !places(line, &SOURCE_NAMES).is_empty();
    let header = titles.last().copied();
    let naming = titles.iter().rev().take(2).find(names_source).copied().or(header);
    let named = naming.map_or(Ok(None), |header| named_columns(header, rows.clone()))?;
    if let Some(header) = header.filter(|_| named.is_none())
        && columns(header).count() > 1
        && columns(header).skip(1).all(is_number)
    {
        // This is more likely a mistyped row than a title.
        node_number(header, columns(header).next(), "source")?;
    }
    let queries = rows.map(|line| {
        let [from, to] = match named {
            Some(places) => places.map(|place| cells(line).nth(place)),
            None => [0, 1].map(|place| columns(line).nth(place)),
        };
        let (from, to) = (node_number(line, from, "source")?, node_number(line, to, "target")?);
        Ok(Query { line: line.number, from, to })
    });
    let queries: Vec<_> = queries.collect::<Result<_, _>>()?;
    if queries.is_empty() {
        Err(at_end(text, "there is no query in the file"))
    } else {
        Ok(queries)
    }
}

/// The places of the source and the target among the [`cells`], unless they are the first and the
/// second or the header does not name both.
fn named_columns<'t>(
    header: Line<'t>,
    mut rows: impl Iterator<Item = Line<'t>> + Clone,
) -> Result<Option<[usize; 2]>, InputError> {
    let (names, is_prose) = (cells(header).count(), !header.text.contains(SEPARATORS));
    let is_numbered = |start| {
        rows.clone().zip(start..).all(|(row, index): (_, u64)| {
            columns(row).count() == names + 1 && columns(row).next() == Some(&index.to_string())
        })
    };
    match (&places(header, &SOURCE_NAMES)[..], &places(header, &TARGET_NAMES)[..]) {
        ([0], [1]) if rows.clone().nth(1).is_some() && (is_numbered(0) || is_numbered(1)) => {
            Err(header.error(
                "the first column has no name and looks like a row number; name it or remove it",
            ))
        }
        ([0, ..], [1, ..]) => Ok(None),
        // With two columns there is nothing to choose, and this is a title: "Trips from A to B".
        ([(1..), ..], [(2..), ..])
            if is_prose && rows.clone().all(|row| columns(row).count() == 2) =>
        {
            Ok(None)
        }
        (&[source], &[target]) => match rows.find(|&row| cells(row).count() != names) {
            None => Ok(Some([source, target])),
            Some(row) => Err(row.error(format_args!(
                "the header has {names} columns, but this row has {}",
                cells(row).count()
            ))),
        },
        ([(1..)], []) if !is_prose => Err(header.error("the header names a source, but no target")),
        ([_, ..], [_, ..]) => {
            Err(header.error("more than one column could be the source or the target"))
        }
        _ if TARGET_NAMES.iter().any(|name| header.starts_with(name)) => {
            Err(header.error("the first column must be the source, and the second the target"))
        }
        _ => Ok(None),
    }
}

fn places(header: Line<'_>, names: &[&str]) -> Vec<usize> {
    let named = cells(header).enumerate().filter(|(_, cell)| names.contains(&&*bare_name(cell)));
    named.map(|(place, _)| place).collect()
}

/// A column's name in small letters, without words such as the "id" of "source_id".
fn bare_name(cell: &str) -> String {
    let cell = cell.to_lowercase().replace("node", " ").replace("vertex", " ");
    cell.trim_end_matches("id").split(|c: char| !c.is_alphanumeric()).collect()
}

/// Like [`columns`], but as a spreadsheet has them: one may be empty, or hold several words.
fn cells(line: Line<'_>) -> impl Iterator<Item = &str> {
    let separator = SEPARATORS.into_iter().find(|&mark| line.text.contains(mark));
    let cells = line.text.split(separator.unwrap_or(' ')).map(|cell| cell.trim().trim_matches('"'));
    cells.filter(move |cell| separator.is_some() || !cell.is_empty())
}

fn columns(line: Line<'_>) -> impl Iterator<Item = &str> {
    line.fields().skip(usize::from(line.starts_with("q")))
}

/// Spreadsheets write a whole number as `7.0` or `7E+00`.
fn node_number(line: Line<'_>, field: Option<&str>, name: &str) -> Result<i64, InputError> {
    let whole =
        field.and_then(|field| field.parse::<f64>().ok()).filter(|number| number.fract() == 0.0);
    whole.map_or_else(
        || line.parse(field, format_args!("the {name}'s number")),
        |number| Ok(number as i64),
    )
}
