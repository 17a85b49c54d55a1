//! Reads the DIMACS shortest-path formats.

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
