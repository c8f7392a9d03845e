//! How many processors a JVM may use, which its counters do not say.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{FsWord, fstatfs};
use rustix::process::Pid;
use rustix::thread::sched_getaffinity;

use super::cgroup::Cgroup;
use super::files::Pin;
use super::process::Process;

/// As HotSpot reckons it: the processors that it may run on, or its quota if that is less.
pub fn processors(process: &Process) -> Option<u32> {
    let allowed =
        sched_getaffinity(Some(Pid::from_raw(process.pid().cast_signed())?)).ok()?.count();
    let cgroup = process.text("cgroup").unwrap_or_default();
    // A service finds its group under the root. A container has its own mounted as the root.
    let quota = [Cgroup::parse(&cgroup).path, ""].into_iter().find_map(|group| {
        let version_1 =
            |name| control_file(process, &format!("cpu,cpuacct/{group}/cpu.cfs_{name}_us"));
        let limit = control_file(process, &format!("{group}/cpu.max"))
            .or_else(|| Some(version_1("quota")? + &version_1("period")?));
        whole_processors(&limit?)
    });
    Some(quota.map_or(allowed, |quota| quota.min(allowed)))
}

fn control_file(process: &Process, name: &str) -> Option<String> {
    let path = format!("/sys/fs/cgroup/{name}");
    let pin = Pin::inside(process, Path::new(&path), "its quota").ok()?;
    // These files are seldom the user's own, and the user could have mounted any other here.
    let kind = fstatfs(&pin).ok()?.f_type;
    [libc::CGROUP_SUPER_MAGIC, libc::CGROUP2_SUPER_MAGIC]
        .into_iter()
        .find(|&magic| magic as FsWord == kind)?;
    let owner = pin.metadata().ok()?.uid();
    std::io::read_to_string(pin.open(owner).ok()?.take(64)).ok()
}

/// Takes a quota and its period. No quota is written as `max` or `-1`.
fn whole_processors(limit: &str) -> Option<u32> {
    let mut numbers =
        limit.split_whitespace().map(|word| word.parse::<u32>().ok().filter(|&number| number > 0));
    Some(numbers.next()??.div_ceil(numbers.next()??))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_is_rounded_up_to_whole_processors() {
        let limits = ["250000 100000\n", "50000\n100000\n", "max 100000\n", "-1\n100000\n", "1 0"];
        assert_eq!(limits.map(whole_processors), [Some(3), Some(1), None, None, None]);
    }
}
