//! Reads boards from text.

use super::shape::{MOST_CELLS, Shape};
use crate::domains::InputError;
use crate::domains::input::{Line, at_end, lines, quoted};

/// Reads one board, with its numbers between spaces, commas, slashes or brackets.
///
/// # Errors
/// If anything else is there.
pub fn parse_board(text: &str) -> Result<Vec<u8>, InputError> {
    let tile = |field: &str| {
        field.parse().map_err(|_| InputError::new(format_args!("{} is not a tile", quoted(field))))
    };
    lines(&text.replace('/', " ")).flat_map(Line::fields).map(tile).collect()
}

/// Reads a board from each line. They are square, unless `shape` says otherwise.
///
/// Every row may have an index or a name before its board and columns such as a cost after it, as
/// long as all rows agree on where the board is. Titles and headers before the first row, blank
/// lines and `#` comments are skipped.
///
/// # Errors
/// Names the first line that is not laid out like the others, or whose board could be read in two
/// ways. A row that only has a wrong tile is an error in its own place.
pub fn parse_boards(
    text: &str,
    shape: Option<Shape>,
) -> Result<Vec<Result<Vec<u8>, InputError>>, InputError> {
    let numbers = |line: Line<'_>| -> Vec<Option<u8>> {
        line.fields().take(4 * MOST_CELLS).map(|field| field.parse().ok()).collect()
    };
    let rows = lines(text).filter(|line| !line.is_comment()).map(|line| (line, numbers(line)));
    let rows = rows
        .skip_while(|(line, numbers)| is_title(*line) && Layout::all_of(numbers, shape).is_empty());
    let (first, first_numbers) =
        rows.clone().next().ok_or_else(|| at_end(text, "there is no board in the file"))?;

    let alike = rows.clone().take_while(|(_, numbers)| numbers.len() == first_numbers.len());
    let layouts = alike
        .take(16)
        .map(|(_, numbers)| Layout::all_of(&numbers, shape))
        .find(|layouts| !layouts.is_empty());
    let mut layouts =
        layouts.ok_or_else(|| first.error(explain(first, &first_numbers, None, shape)))?;
    for (line, numbers) in rows.clone() {
        if layouts.iter().any(|layout| layout.board(&numbers).is_some()) {
            layouts.retain(|layout| layout.board(&numbers).is_some());
        } else if numbers.len() != first_numbers.len()
            || !Layout::all_of(&numbers, shape).is_empty()
        {
            return Err(line.error(explain(line, &numbers, Some(layouts[0]), shape)));
        }
    }
    let [layout] = layouts[..] else {
        return Err(first
            .error("the board could start in more than one column; remove the index or the cost"));
    };
    Ok(rows
        .map(|(line, numbers)| {
            layout
                .board(&numbers)
                .ok_or_else(|| line.error(explain(line, &numbers, Some(layout), shape)))
        })
        .collect())
}

/// A line with words in it, and too few numbers to be a mistyped board.
fn is_title(line: Line<'_>) -> bool {
    let numbers = line.fields().filter(|field| field.parse::<f64>().is_ok()).count();
    let words = line.fields().count() - numbers;
    words > 0 && (numbers < 3 || numbers <= words)
}

/// Where in a row its board stands.
#[derive(Clone, Copy)]
struct Layout {
    skip: usize,
    cells: usize,
}

impl Layout {
    /// The most numbers, other than the board's, that may stand before it and after it. With more,
    /// a board of another size could be mistaken for a small one among other columns.
    const MOST_BEFORE: usize = 1;
    const MOST_AFTER: usize = 3;

    fn all_of(numbers: &[Option<u8>], shape: Option<Shape>) -> Vec<Self> {
        let sizes = shape.map_or(vec![25, 16, 9, 4], |shape| vec![shape.cells()]);
        let layouts = sizes
            .into_iter()
            .flat_map(|cells| (0..numbers.len()).map(move |skip| Self { skip, cells }));
        layouts.filter(|layout| layout.board(numbers).is_some()).collect()
    }

    /// The board, if the row has each tile once there and is not itself a larger board.
    fn board(self, numbers: &[Option<u8>]) -> Option<Vec<u8>> {
        let (before, rest) = numbers.split_at_checked(self.skip)?;
        let (board, after) = rest.split_at_checked(self.cells)?;
        let count = |fields: &[Option<u8>]| fields.iter().flatten().count();
        let mut longer = (0..2).flat_map(|skip| {
            (self.cells + 2..=numbers.len() - skip).map(move |len| &numbers[skip..][..len])
        });
        let fits = count(before) <= Self::MOST_BEFORE && count(after) <= Self::MOST_AFTER;
        (fits && is_permutation(board) && !longer.any(is_permutation))
            .then(|| board.iter().flatten().copied().collect())
    }
}

fn is_permutation(numbers: &[Option<u8>]) -> bool {
    (0..numbers.len()).all(|tile| numbers.contains(&Some(tile as u8)))
}

fn explain(
    line: Line<'_>,
    numbers: &[Option<u8>],
    expected: Option<Layout>,
    shape: Option<Shape>,
) -> String {
    let cells = expected.map(|layout| layout.cells).or(shape.map(Shape::cells));
    let cells = cells.unwrap_or(numbers.len().isqrt().pow(2).min(MOST_CELLS));
    let found = line.fields().count();
    let board =
        numbers.get(expected.map_or(0, |layout| layout.skip)..).and_then(|rest| rest.get(..cells));
    let missing = board
        .filter(|_| cells >= 4)
        .and_then(|board| (0..cells as u8).find(|&tile| !board.contains(&Some(tile))));
    match (expected, missing) {
        (Some(_), Some(tile)) => {
            format!("this is not a board like the others: the tile {tile} is missing")
        }
        (Some(_), None) => format!(
            "expected a board of {cells} tiles like those above, but the line has {found} fields"
        ),
        (None, Some(tile)) if found == cells => {
            format!("this is not a board: the tile {tile} is missing")
        }
        (None, _) if shape.is_some() => format!(
            "expected the tiles 0 to {}, once each, among the line's {found} fields",
            cells - 1
        ),
        (None, _) => format!(
            "expected a whole board on the line, but its {found} fields hold no square one; give the size of any other"
        ),
    }
}
