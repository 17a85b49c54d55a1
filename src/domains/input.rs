//! Lines and fields of text as people save it, and errors that say where.

use std::fmt::{self, Display};
use std::str::FromStr;

/// Why a file or the description of a problem cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputError {
    /// The line at fault, counted from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl InputError {
    pub(super) fn new(cause: impl Display) -> Self {
        Self { line: None, cause: cause.to_string() }
    }
}

impl Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for InputError {}

/// A line without the space around it.
#[derive(Clone, Copy)]
pub(super) struct Line<'t> {
    pub(super) number: usize,
    pub(super) text: &'t str,
}

/// Every line, whatever ends it.
pub(super) fn all_lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'));
    lines.zip(1..).map(|(text, number)| Line { number, text: text.trim() })
}

/// The lines that have a field.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    all_lines(text).filter(|line| line.fields().next().is_some())
}

/// An error at the last line of `text`.
pub(super) fn at_end(text: &str, cause: impl Display) -> InputError {
    InputError { line: Some(all_lines(text).count().max(1)), cause: cause.to_string() }
}

/// Text from a file as a message may show it: short, and with no control characters.
pub(super) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("`{}{}`", start.escape_debug(), if start.len() < text.len() { "…" } else { "" })
}

impl<'t> Line<'t> {
    /// What stands between spaces, commas, semicolons, brackets and quotes.
    pub(super) fn fields(self) -> impl Iterator<Item = &'t str> + Clone {
        let is_separator = |c: char| {
            c.is_whitespace()
                || matches!(c, ',' | ';' | '|' | '"' | '(' | ')' | '[' | ']' | '{' | '}')
        };
        self.text.split(is_separator).filter(|field| !field.is_empty())
    }

    /// Whether the first field is `word`, in any letter case.
    pub(super) fn starts_with(self, word: &str) -> bool {
        self.fields().next().is_some_and(|first| first.eq_ignore_ascii_case(word))
    }

    /// A row that starts with a spreadsheet's error is none, and must not vanish.
    pub(super) fn is_comment(self) -> bool {
        let errors = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];
        (self.text.starts_with('#') && !errors.iter().any(|error| self.text.starts_with(error)))
            || self.text.starts_with("//")
    }

    pub(super) fn error(self, cause: impl Display) -> InputError {
        InputError { line: Some(self.number), cause: cause.to_string() }
    }

    /// Reads `field` as `what`, such as "a node number".
    pub(super) fn parse<T: FromStr>(
        self,
        field: Option<&str>,
        what: impl Display,
    ) -> Result<T, InputError> {
        let field = field
            .ok_or_else(|| self.error(format_args!("the line ends where {what} should be")))?;
        field
            .parse()
            .map_err(|_| self.error(format_args!("expected {what}, but found {}", quoted(field))))
    }

    /// Fails if there is a `field` left over.
    pub(super) fn end(self, field: Option<&str>) -> Result<(), InputError> {
        field.map_or(Ok(()), |field| {
            Err(self
                .error(format_args!("expected the end of the line, but found {}", quoted(field))))
        })
    }
}
