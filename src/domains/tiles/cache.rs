//! Keeps pattern databases on disk.
//!
//! A file is one line that names the format's version and the pattern, then the table, then the
//! CRC-32 of both as four little-endian bytes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use super::pattern::Pattern;
use super::patterns::PatternDatabases;
use super::puzzle::Puzzle;
use super::word::Word;

const VERSION: u32 = 1;

/// Smaller tables are built in a few milliseconds.
const LEAST_CACHED: usize = 1 << 20;

impl PatternDatabases {
    /// Like [`build`](Self::build), but reads large tables from `folder` and saves those that it
    /// had to build. A file that is damaged or foreign is replaced. Processes may share the folder.
    ///
    /// The tables are good even if they could not be saved; the second result says why not.
    pub fn cached<B: Word, H>(
        folder: &Path,
        puzzle: &Puzzle<B, H>,
        threads: usize,
        report: impl FnMut(f64) -> ControlFlow<()>,
    ) -> (Option<Self>, io::Result<()>) {
        let mut saved = Ok(());
        let databases = Self::gather(puzzle, report, |pattern, report| {
            if pattern.table_len() < LEAST_CACHED {
                return pattern.build(threads, report);
            }
            let homes: Vec<_> = pattern.homes.iter().map(usize::to_string).collect();
            let name = format!(
                "tiles-v{VERSION}-{}-blank{}-{}.pdb",
                pattern.shape,
                pattern.blank_home,
                homes.join("-")
            );
            let (path, header) = (folder.join(&name), format!("manystar {name}\n"));
            read(&path, &header, pattern).or_else(|| {
                let table = pattern.build(threads, report)?;
                if let Err(error) = write(folder, &path, &header, &table) {
                    saved = Err(error);
                }
                Some(table)
            })
        });
        (databases, saved)
    }
}

fn checksum(header: &str, table: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header.as_bytes());
    hasher.update(table);
    hasher.finalize().to_le_bytes()
}

fn read(path: &Path, header: &str, pattern: &Pattern) -> Option<Vec<u8>> {
    let len = header.len() + pattern.table_len() + 4;
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() == len as u64)?;
    let (mut file, mut first_line, mut table, mut sum) =
        (File::open(path).ok()?, vec![0; header.len()], vec![0; pattern.table_len()], [0; 4]);
    [&mut first_line[..], &mut table, &mut sum]
        .into_iter()
        .try_for_each(|part| file.read_exact(part))
        .ok()?;
    (first_line == header.as_bytes() && sum == checksum(header, &table)).then_some(table)
}

/// A reader sees the old file or the new one, never a part.
fn write(folder: &Path, path: &Path, header: &str, table: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    [header.as_bytes(), table, &checksum(header, table)]
        .into_iter()
        .try_for_each(|part| file.write_all(part))?;
    file.persist(path)?;
    Ok(())
}
