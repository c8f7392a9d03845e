//! The metrics that the policy model yields.

use super::Family;

pub static FAMILIES: &[&[Family]] = &[];
