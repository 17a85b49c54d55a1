//! Reads the DIMACS shortest-path formats, and lists of queries.

use super::network::{FARTHEST, Graph, MOST_ARCS, MOST_NODES, check_node};
use crate::domains::InputError;
use crate::domains::input::{Line, at_end, lines, quoted};

/// The header `p …`, with the numbers that follow `words`, and then the lines of data.
fn sections<'t, const N: usize>(
    text: &'t str,
    words: &[&str],
    form: &str,
) -> Result<(Line<'t>, [u64; N], impl Iterator<Item = Line<'t>> + use<'t, N>), InputError> {
    let mut lines = lines(text).filter(|line| !line.starts_with("c") && !line.is_comment());
    let is_data = |line: &Line<'_>| {
        ["a", "v"].iter().any(|kind| line.starts_with(kind))
            && line.fields().skip(1).all(|field| field.parse::<f64>().is_ok())
    };
    let header = lines.find(|line| line.starts_with("p") || is_data(line));
    let header =
        header.ok_or_else(|| at_end(text, format_args!("the file has no line `{form}`")))?;
    let mut fields = header.fields();
    if !words.iter().all(|word| fields.next().is_some_and(|field| field.eq_ignore_ascii_case(word)))
    {
        return Err(
            header.error(format_args!("expected `{form}`, but found {}", quoted(header.text)))
        );
    }
    let mut counts = [0; N];
    for count in &mut counts {
        *count = header.parse(fields.next(), format_args!("a count, as in `{form}`"))?;
    }
    header.end(fields.next())?;
    Ok((header, counts, lines))
}

/// The three fields that follow the letter of a line of the given `form`.
fn fields<'t>(line: Line<'t>, form: &str) -> Result<[Option<&'t str>; 3], InputError> {
    let mut fields = line.fields();
    if !fields.next().is_some_and(|letter| letter.eq_ignore_ascii_case(&form[..1])) {
        return Err(line.error(format_args!("expected `{form}`, but found {}", quoted(line.text))));
    }
    let three = [fields.next(), fields.next(), fields.next()];
    line.end(fields.next()).map(|()| three)
}

impl Graph {
    /// Reads a DIMACS `.gr` file: `p sp NODES ARCS`, then `a FROM TO WEIGHT` for each arc. Nodes
    /// count from 1.
    ///
    /// # Errors
    /// Names the line that is wrong, or at which the file ends too soon.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let (header, [nodes, count], lines) = sections(text, &["p", "sp"], "p sp NODES ARCS")?;
        if nodes > MOST_NODES.into() || count > MOST_ARCS {
            return Err(header.error(format_args!(
                "a graph may have at most {MOST_NODES} nodes and {MOST_ARCS} arcs"
            )));
        }
        let nodes = 1..nodes as u32 + 1;
        // The text, and not the header, bounds what is allocated.
        let mut arcs = Vec::with_capacity((count as usize).min(text.len() / 8));
        for line in lines {
            let [from, to, weight] = fields(line, "a FROM TO WEIGHT")?;
            let node = |field, name| {
                check_node(&nodes, line.parse(field, "a node number")?, name)
                    .map_err(|error| line.error(error))
            };
            let (from, to) = (node(from, "the arc's start")?, node(to, "the arc's end")?);
            if let Some(weight) = weight.filter(|weight| weight.starts_with('-')) {
                return Err(line.error(format_args!("the weight {} is negative", quoted(weight))));
            }
            arcs.push((from, to, line.parse(weight, "a whole number as the weight")?));
            if arcs.len() as u64 > count {
                return Err(line.error(format_args!(
                    "there are more arcs than the {count} that line {} declares",
                    header.number
                )));
            }
        }
        if (arcs.len() as u64) < count {
            return Err(at_end(
                text,
                format_args!(
                    "the file ends after {} of the {count} arcs that line {} declares",
                    arcs.len(),
                    header.number
                ),
            ));
        }
        Self::from_arcs(nodes, arcs)
    }

    /// Like [`with_coordinates`](Graph::with_coordinates), from a DIMACS `.co` file: `p aux sp co
    /// NODES`, then `v NODE X Y` for each node.
    ///
    /// # Errors
    /// Names the line that is wrong, or at which the file ends too soon.
    pub fn parse_coordinates(self, text: &str) -> Result<Self, InputError> {
        let (header, [count], lines) =
            sections(text, &["p", "aux", "sp", "co"], "p aux sp co NODES")?;
        if count != self.nodes.len() as u64 {
            return Err(header.error(format_args!(
                "the coordinates are for {count} nodes, but the graph has {}",
                self.nodes.len()
            )));
        }
        let mut places = Vec::new();
        for line in lines {
            let [node, x, y] = fields(line, "v NODE X Y")?;
            let node = check_node(&self.nodes, line.parse(node, "a node number")?, "the node")
                .map_err(|error| line.error(error))?;
            let place: [f64; 2] = [line.parse(x, "a coordinate")?, line.parse(y, "a coordinate")?];
            if !place.iter().all(|coordinate| coordinate.abs() < FARTHEST) {
                return Err(line.error("a coordinate is not a usable number"));
            }
            places.push((node, place, line));
        }
        places.sort_by_key(|&(node, ..)| node);
        if let Some([_, (node, _, line)]) = places.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(line.error(format_args!("node {node} already has coordinates")));
        }
        if (places.len() as u64) < count {
            return Err(at_end(
                text,
                format_args!("the file ends after {} of {count} nodes", places.len()),
            ));
        }
        self.with_coordinates(places.into_iter().map(|(_, place, _)| place).collect())
    }
}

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
