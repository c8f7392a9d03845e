//! JVMs, each read through whichever of its perfdata and its logs can be had.

mod counters;
mod source;

use super::{Finder, Intake};
use crate::discover::{self, Census, Rules};
use crate::problem::Problem;
use source::Jvm;

pub struct JvmFinder {
    settings: discover::Settings,
    rules: Rules,
    census: Census,
}

impl JvmFinder {
    pub fn new(settings: &discover::Settings) -> Self {
        Self { settings: *settings, rules: Rules::default(), census: Census::default() }
    }

    pub fn with_rules(self, rules: &Rules) -> Self {
        Self { rules: rules.clone(), ..self }
    }
}

impl Finder for JvmFinder {
    fn scan(&mut self, intake: &mut dyn Intake) -> Vec<Problem> {
        if !self.settings.enabled {
            return Vec::new();
        }
        // Telling a JVM from another threaded program can block, so its first poll does that. One
        // that is refused is dropped, which makes the census put it forward again.
        self.census.scan(|suspect| {
            let owner = suspect.process.uid();
            let jvm = Jvm::new(suspect, self.rules.clone(), self.settings.read_memory);
            intake.offer(owner, Box::new(jvm));
        })
    }
}
