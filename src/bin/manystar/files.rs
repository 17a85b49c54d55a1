//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use manystar::domains::InputError;
use tempfile::NamedTempFile;

const MOST_BYTES: u64 = 4 << 30;

/// Parses a text file, which is unpacked if its name ends in `.gz`.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, InputError>) -> Result<T> {
    let read = || {
        let file = File::open(path)?;
        let too_large = "the file is larger than the limit of 4 GiB";
        ensure!(file.metadata()?.len() <= MOST_BYTES, too_large);
        let is_packed =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let reader: Box<dyn Read> = if is_packed {
            Box::new(flate2::read::MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let mut bytes = Vec::new();
        ensure!(
            reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES,
            too_large
        );
        Ok(parse(&encoding_rs::UTF_8.decode(&bytes).0)?)
    };
    read().with_context(|| path.display().to_string())
}

/// A file that is to be written whole or not at all.
pub struct Target(PathBuf);

impl Target {
    /// Fails now, and not after a long search, if the file cannot be made.
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        let target = Self(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
        target.draft().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(target)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || match self.draft()? {
            Some(mut draft) => {
                draft.write_all(bytes)?;
                draft.persist(&self.0)?;
                Ok(())
            }
            None => fs::write(&self.0, bytes),
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }

    /// `None` for a device or a pipe, which must not be replaced.
    fn draft(&self) -> io::Result<Option<NamedTempFile>> {
        if self.0.exists() && !self.0.is_file() {
            return Ok(None);
        }
        let folder = self.0.parent().unwrap_or(Path::new(""));
        // Made as any file is, and not private as temporary ones are.
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map(Some)
    }
}
