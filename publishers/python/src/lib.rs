//! `tenured._native`: an entry for `gc.callbacks` that runs no Python code.
//!
//! [`recorder`] decides what is published, and [`module`] is the boundary with the interpreter.
//! Only the stable ABI is used, so one build serves CPython 3.10 and later.

mod module;
mod object;
mod recorder;
