//! Reads the Moving AI benchmarks' `.map` and `.scen` files.

use super::map::{Grid, Moves, Terrain};
use crate::domains::InputError;
use crate::domains::input::{Line, at_end, lines, quoted};

impl Grid {
    /// Reads a Moving AI map. `.`, `G` and `S` are land, `W` is water, and `@`, `O` and `T` are
    /// blocked.
    ///
    /// # Errors
    /// Names the line that is wrong, or at which the file ends too soon.
    pub fn parse(text: &str, moves: Moves) -> Result<Self, InputError> {
        let mut lines = lines(text);
        let (mut width, mut height) = (None, None);
        let map = loop {
            let line =
                lines.next().ok_or_else(|| at_end(text, "the file ends before the line `map`"))?;
            let value = line.fields().nth(1);
            if line.starts_with("width") {
                width = Some(line.parse::<u64>(value, "the width")?);
            } else if line.starts_with("height") {
                height = Some(line.parse::<u64>(value, "the height")?);
            } else if line.starts_with("type")
                && !value.is_some_and(|kind| kind.eq_ignore_ascii_case("octile"))
            {
                return Err(line.error(format_args!(
                    "expected `type octile`, but found {}",
                    quoted(line.text)
                )));
            } else if line.starts_with("map") && value.is_none() {
                break line;
            }
            if let Some((width, height)) = width.zip(height) {
                Self::check_size(width, height).map_err(|error| line.error(error))?;
            }
        };
        let (width, height) = width
            .zip(height)
            .ok_or_else(|| map.error("`height` and `width` must come before `map`"))?;

        // The text, and not the header, bounds what is allocated.
        let mut cells = Vec::with_capacity(text.len().min((width * height) as usize));
        for row in 0..height {
            let line = lines.next().ok_or_else(|| {
                at_end(text, format_args!("the file ends after {row} of {height} rows"))
            })?;
            let before = cells.len();
            read_row(line, &mut cells)?;
            if (cells.len() - before) as u64 != width {
                return Err(line.error(format_args!(
                    "the row has {} cells, but the width is {width}",
                    cells.len() - before
                )));
            }
        }
        match lines.find(|line| !line.is_comment()) {
            Some(line) => {
                Err(line.error(format_args!("there are more rows than the height of {height}")))
            }
            None => Ok(Self::from_cells(width as u32, height as u32, moves, cells)),
        }
    }
}

fn read_row(line: Line<'_>, cells: &mut Vec<Terrain>) -> Result<(), InputError> {
    for symbol in line.fields().flat_map(str::chars) {
        cells.push(match symbol.to_ascii_uppercase() {
            '.' | 'G' | 'S' => Terrain::Land,
            'W' => Terrain::Water,
            '@' | 'O' | 'T' => Terrain::Blocked,
            _ => {
                return Err(line.error(format_args!(
                    "{symbol:?} is no terrain; expected one of . G S W @ O T"
                )));
            }
        });
    }
    Ok(())
}

/// One row of a scenario file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// Its line in the file.
    pub line: usize,
    /// The start, which may be blocked or outside the map.
    pub from: (i64, i64),
    /// The goal, likewise.
    pub to: (i64, i64),
    /// The optimal length with eight moves, as the file has it.
    pub length: f64,
    /// Half of the last digit that the file prints and two parts in 10⁸ for its own rounding, or
    /// 10⁻⁶ if that is more.
    pub tolerance: f64,
}

impl Scenario {
    /// Whether the file's length is this one, as far as its digits tell.
    pub fn agrees_with(&self, length: f64) -> bool {
        (length - self.length).abs() <= self.tolerance * (1.0 + 1e-9)
    }
}

/// Reads a Moving AI scenario file for `grid`. A row has a bucket, the map's name, width and
/// height, the start's x and y, the goal's x and y, and a length.
///
/// # Errors
/// Names the first row that is malformed, or that is for a map of another size.
pub fn parse_scenarios(text: &str, grid: &Grid) -> Result<Vec<Scenario>, InputError> {
    let is_row =
        |line: &Line<'_>| line.fields().next().is_some_and(|first| first.parse::<f64>().is_ok());
    let rows = lines(text).filter(|line| !line.is_comment()).skip_while(|line| {
        !is_row(line) && line.fields().filter(|field| field.parse::<f64>().is_ok()).count() < 4
    });
    let scenarios: Vec<_> =
        rows.map(|line| parse_scenario(line, grid)).collect::<Result<_, _>>()?;
    if scenarios.is_empty() {
        Err(at_end(text, "there is no scenario in the file"))
    } else {
        Ok(scenarios)
    }
}

fn parse_scenario(line: Line<'_>, grid: &Grid) -> Result<Scenario, InputError> {
    // The name may have spaces in it, so the numbers are counted from the end.
    let fields: Vec<&str> = line.fields().collect();
    let [bucket, _, .., width, height, from_x, from_y, to_x, to_y, length] = fields[..] else {
        return Err(
            line.error(format_args!("a scenario has 9 fields, but this line has {}", fields.len()))
        );
    };
    line.parse::<u64>(Some(bucket), "a bucket number")?;
    let size: (u64, u64) = (
        line.parse(Some(width), "the map's width")?,
        line.parse(Some(height), "the map's height")?,
    );
    if size != (grid.width.into(), grid.height.into()) {
        if line.text.contains([';', '\t']) && line.text.ends_with(&format!("{to_y},{length}")) {
            return Err(line.error("the length has a decimal comma; write it with a point"));
        }
        return Err(line.error(format_args!(
            "the scenario is for a map of {width} by {height}, but this one is {} by {}",
            grid.width, grid.height
        )));
    }
    let coordinate = |field| line.parse(Some(field), "a coordinate");
    let (digits, exponent) = length.split_once(['e', 'E']).unwrap_or((length, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let last_digit = 10_f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64);
    let length: f64 = line.parse(Some(length), "a length")?;
    if !length.is_finite() {
        return Err(line.error(format_args!("expected a length, but found {length}")));
    }
    // Published lengths were rounded from sums with √2 in single precision, so a few of them are
    // rounded the wrong way.
    let slack = (2e-8 * length.abs()).min(last_digit / 20.0);
    let (from, to) =
        ((coordinate(from_x)?, coordinate(from_y)?), (coordinate(to_x)?, coordinate(to_y)?));
    Ok(Scenario {
        line: line.number,
        from,
        to,
        length,
        tolerance: (last_digit / 2.0 + slack).max(1e-6),
    })
}
