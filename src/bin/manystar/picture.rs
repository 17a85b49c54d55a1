//! Draws a search on a grid.

use anyhow::Result;
use manystar::domains::grid::{Grid, Terrain};

/// A smaller map is enlarged to about this many pixels across.
const SIDE: u32 = 800;

#[derive(Clone, Copy)]
enum Ink {
    Land,
    Water,
    Blocked,
    Explored,
    Path,
    Start,
    End,
}

/// In the order of [`Ink`].
const PALETTE: [[u8; 3]; 7] = [
    [250, 248, 242],
    [160, 200, 235],
    [60, 64, 72],
    [250, 205, 120],
    [205, 40, 50],
    [20, 140, 70],
    [40, 80, 210],
];

/// The bytes of a PNG file.
pub fn draw(
    grid: &Grid,
    explored: impl Iterator<Item = (u32, u32)>,
    path: &[(u32, u32)],
) -> Result<Vec<u8>> {
    let side = grid.width().max(grid.height());
    let scale = (SIDE / side).max(1);
    let (width, height) = (grid.width() * scale, grid.height() * scale);
    let terrain = |x: u32, y: u32| match grid.terrain((x / scale, y / scale)) {
        Some(Terrain::Land) => Ink::Land,
        Some(Terrain::Water) => Ink::Water,
        Some(Terrain::Blocked) | None => Ink::Blocked,
    };
    let mut pixels: Vec<u8> =
        (0..height).flat_map(|y| (0..width).map(move |x| terrain(x, y) as u8)).collect();

    // A mark spills over its cell as far as it must to be `size` pixels wide.
    let mut mark = |(x, y): (u32, u32), size: u32, ink: Ink| {
        let span = |cell: u32, end: u32| {
            let spill = size.saturating_sub(scale).div_ceil(2);
            (cell * scale).saturating_sub(spill) as usize
                ..((cell + 1) * scale + spill).min(end) as usize
        };
        span(y, height)
            .for_each(|row| pixels[row * width as usize..][span(x, width)].fill(ink as u8));
    };
    let line = (side / 400).clamp(2, 16);
    let explored: Vec<_> = explored.collect();
    let is_sparse = explored.len() < side as usize * 8;
    explored
        .into_iter()
        .for_each(|cell| mark(cell, if is_sparse { line + 1 } else { 1 }, Ink::Explored));
    path.iter().for_each(|&cell| mark(cell, line, Ink::Path));
    for (&cell, ink) in path.first().into_iter().chain(path.last()).zip([Ink::Start, Ink::End]) {
        mark(cell, 6 * line, ink);
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(PALETTE.as_flattened());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}
