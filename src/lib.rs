//! tenured makes garbage collection observable.
//!
//! ```text
//! discover ──> source (area | hsperf | gclog) ──events──> policy ──snapshot──> export, http, cli
//!                                                           └── stats (pure maths)
//! ```
//!
//! `ARCHITECTURE.md` is the code map. This library exists for the binary, its tests and its
//! benchmarks, and is not a stable API.

#![allow(missing_docs, reason = "documented where a name does not say it all")]

pub mod analyze;
pub mod cli;
pub mod collector;
pub mod config;
pub mod discover;
pub mod event;
pub mod export;
pub mod fleet;
pub mod http;
pub mod metric;
pub mod policy;
pub mod problem;
pub mod runtime;
pub mod source;
pub mod stats;
