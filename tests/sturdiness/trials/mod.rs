//! Trials of the real daemon, shared by `tests/sturdiness` and `benches/soak`. Each panics at the
//! first broken promise.

mod actor;
pub mod churn;
mod damage;
mod footprint;
mod isolation;
mod page;
pub mod restart;
mod steady;
pub mod upsets;

pub use actor::act_if_asked;
pub use isolation::isolated;
