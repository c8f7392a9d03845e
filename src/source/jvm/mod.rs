//! One JVM, read through whichever of its perfdata and its logs can be had.

use super::{Finder, Intake};
use crate::discover;
use crate::problem::Problem;

pub struct JvmFinder;

impl JvmFinder {
    pub fn new(_settings: &discover::Settings) -> Self {
        Self
    }
}

impl Finder for JvmFinder {
    fn scan(&mut self, _intake: &mut dyn Intake) -> Vec<Problem> {
        Vec::new()
    }
}
