//! What there is to say about one instance.

use std::fmt::Display;

use manystar::domains::grid::Length;
use manystar::{Cost, Limit, Outcome, Path, Stats, Status};
use serde_json::{Map, Value, json};

/// A cost that can be printed.
pub trait Number: Cost + manystar::Portable {
    fn json(self) -> Value;
}

macro_rules! whole_numbers {
    ($($int:ty),*) => {$(
        impl Number for $int {
            fn json(self) -> Value {
                self.into()
            }
        }
    )*};
}

whole_numbers!(u16, u32, u64);

impl Number for Length {
    fn json(self) -> Value {
        self.to_f64().into()
    }
}

/// How a kind of problem shows its paths.
pub trait Describe<S, C> {
    /// A cost in words, such as "57 moves".
    fn cost(&self, cost: &str) -> String {
        format!("Cost {cost}")
    }

    /// Each step for programs.
    fn steps(&self, path: &Path<S, C>) -> Vec<Value>;

    /// A heading, and the moves for people.
    fn moves(&self, path: &Path<S, C>) -> (&'static str, Vec<String>);
}

/// What is wanted of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Nothing,
    Steps,
    Moves,
}

#[derive(Default)]
pub struct Report {
    /// `None` if the instance is bad.
    pub status: Option<Status>,
    pub message: Option<String>,
    pub cost: Value,
    pub lower_bound: Value,
    pub stopped_by: Option<Limit>,
    pub stats: Stats,
    /// The cost in words.
    pub headline: String,
    pub steps: Option<Vec<Value>>,
    pub moves: Option<(&'static str, Vec<String>)>,
    /// More fields for programs, and the same for people.
    pub extra: Map<String, Value>,
    pub remark: Option<String>,
}

impl Report {
    pub fn error(message: impl Display) -> Self {
        Self { message: Some(message.to_string()), ..Self::default() }
    }

    pub fn new<S, C: Number>(
        outcome: &Outcome<S, C>,
        describe: &impl Describe<S, C>,
        detail: Detail,
    ) -> Self {
        let path = |wanted| outcome.path.as_ref().filter(|_| detail == wanted);
        let cost = outcome.cost().map_or(Value::Null, C::json);
        Self {
            status: Some(outcome.status),
            headline: if detail == Detail::Moves {
                describe.cost(&show(&cost))
            } else {
                String::new()
            },
            cost,
            lower_bound: outcome.lower_bound.map_or(Value::Null, C::json),
            stopped_by: outcome.stopped_by,
            stats: outcome.stats.clone(),
            steps: path(Detail::Steps).map(|path| describe.steps(path)),
            moves: path(Detail::Moves).map(|path| describe.moves(path)),
            ..Self::default()
        }
    }

    #[cfg(feature = "mpi")]
    pub fn with_traffic(mut self, traffic: &manystar::cluster::Traffic) -> Self {
        let (ranks, sent, balance) = (
            traffic.expanded_by_rank.len(),
            traffic.share_sent(&self.stats),
            traffic.load_balance(),
        );
        let fields = json!({
            "ranks": ranks,
            "share_sent": sent,
            "load_balance": balance,
            "messages": traffic.messages,
            "bytes_sent": traffic.bytes,
            "peak_memory_by_rank": traffic.peak_memory_by_rank,
        });
        self.extra.extend(fields.as_object().cloned().into_iter().flatten());
        self.remark = Some(format!(
            "{}, {:.1}% of states sent, load balance {balance:.2}",
            counted(ranks, "rank"),
            100.0 * sent
        ));
        self
    }

    pub fn status_name(&self) -> String {
        self.status.map_or("error".into(), |status| status.to_string())
    }

    pub fn into_json(self, with_path: bool) -> Value {
        let mut object = json!({
            "status": self.status_name(),
            "cost": self.cost,
            "lower_bound": self.lower_bound,
            "stopped_by": self.stopped_by.map(|limit| limit.to_string()),
            "expanded": self.stats.expanded,
            "generated": self.stats.generated,
            "reopened": self.stats.reopened,
            "threads": self.stats.threads(),
            "seconds": self.stats.elapsed.as_secs_f64(),
            "peak_memory": self.stats.peak_memory,
        });
        let message = self.message.map(|message| ("message".into(), message.into()));
        let path = with_path.then(|| ("path".into(), self.steps.into()));
        for (name, value) in self.extra.into_iter().chain(message).chain(path) {
            object[name] = value;
        }
        object
    }
}

/// A number for people: at most six decimals, and a dash for none.
pub fn show(number: &Value) -> String {
    match number.as_f64() {
        Some(real) if number.is_f64() => {
            format!("{real:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        Some(_) => number.to_string(),
        None => "-".to_owned(),
    }
}

/// "1 move", "2 moves".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
