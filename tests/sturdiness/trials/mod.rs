//! Trials of the real daemon, shared by `tests/sturdiness` and `benches/soak`. Each panics at the
//! first broken promise.

mod actor;
pub mod churn;
mod container;
mod damage;
mod footprint;
mod go;
mod isolation;
mod page;
mod replicas;
mod residents;
pub mod restart;
mod stage;
mod steady;
pub mod upsets;
mod visitors;

pub use actor::act_if_asked;
pub use isolation::isolated;
