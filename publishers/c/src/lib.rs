//! The C interface to `tenured-publish`. `include/tenured.h` is generated from this crate, with
//! its comments.
//!
//! A handle is a number that is looked up in a [`registry`], so a wrong one is an error and not a
//! wild pointer. Enums come in as plain integers, since C may pass any value.

#![allow(unsafe_code, reason = "this is the language boundary")]
#![allow(non_camel_case_types, reason = "the names are those of the header")]
#![allow(
    clippy::missing_safety_doc,
    reason = "one rule serves for all: a pointer is null or valid, and a string ends in a zero"
)]

mod counter;
mod names;
mod pause;
mod publisher;
mod registry;
mod status;
mod values;
mod workers;
mod writer;

pub use counter::*;
pub use names::*;
pub use pause::*;
pub use publisher::*;
pub use status::*;
pub use values::*;
pub use workers::*;
pub use writer::*;
