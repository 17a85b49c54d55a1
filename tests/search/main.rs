//! The search, against a plain Dijkstra and on inputs that have broken other libraries.

mod breadth;
mod cases;
mod control;
mod interfaces;
mod liars;
mod net;
mod oracle;
mod soak;
