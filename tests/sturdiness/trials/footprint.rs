//! What the daemon holds.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;

use procfs::process::Process;
use tenured_testkit::Daemon;

use super::page;

#[derive(Debug)]
pub struct Footprint {
    /// Resident, without the pages of its executable and libraries.
    pub memory_kib: u64,
    /// What each leads to.
    pub descriptors: Vec<String>,
    pub threads: u64,
    /// Without the counts of exits, and those of the steady runtimes, which gain some as they go.
    pub series: BTreeSet<String>,
    pub area_files: usize,
}

impl Footprint {
    pub fn of(daemon: &Daemon) -> Self {
        // Before the scrape, whose connection and thread outlast it by a moment.
        let process = Process::new(daemon.process.id() as i32).unwrap();
        let status = process.status().unwrap();
        let descriptors =
            process.fd().unwrap().flatten().map(|open| format!("{:?}", open.target)).collect();
        let page = page::sound(daemon);
        let series = page::samples(&page).map(|(series, _)| series);
        let series = series.filter(|name| !page::outlasts_its_runtime(name));
        Self {
            memory_kib: status.rssanon.unwrap(),
            descriptors,
            threads: status.threads,
            series: series.filter(|name| !name.contains("=\"steady-")).map(str::to_owned).collect(),
            area_files: fs::read_dir(&daemon.area).unwrap().count(),
        }
    }

    /// Memory is the benchmark's to judge.
    pub fn is_back_at(&self, start: &Self) -> bool {
        self.descriptors.len() <= start.descriptors.len()
            && self.threads <= start.threads
            && self.series == start.series
            && self.area_files == start.area_files
    }
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { memory_kib, descriptors, threads, series, area_files } = self;
        write!(f, "{memory_kib} KiB, {} descriptors, {threads} threads, ", descriptors.len())?;
        write!(f, "{} series, {area_files} files in the area", series.len())
    }
}
