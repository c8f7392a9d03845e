//! Scores `TenuredPauseRegression` on long logs of real services, by the method in docs/alerts.md.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenured::analyze::input;
use tenured::event::{Event, Kind};
use tenured::source::hotspot::log::parse::Entry;
use tenured_testkit::median;

use crate::promtool::Promtool;
use crate::scrapes::{Pause, Scrapes};
use crate::{DAY, HOUR};

const LOG_LEN_MAX: usize = 3 * DAY;
/// How long the rules run on after a log's end.
const AFTERMATH: usize = 90;
const REALLY_LONGER: f64 = 1.25;
const INJECTED_FACTORS: [f64; 2] = [2.0, 1.5];
const INJECTION_HISTORY: usize = 25 * HOUR;

/// The young pauses of a log's longest run. The first is at minute 0.
struct Log {
    name: String,
    pauses: Vec<Pause>,
}

impl Log {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let mut runs: Vec<Vec<Pause>> = vec![Vec::new()];
        input::read(&[path.to_owned()], |entry| match entry {
            Entry::Restart => runs.push(Vec::new()),
            Entry::Event { event: Event::Pause(pause), .. } if pause.kind == Kind::Young => {
                let seconds = pause.duration.as_secs_f64();
                let timed =
                    pause.end().map(|end| Pause { minute: end.as_secs_f64() / 60.0, seconds });
                runs.last_mut().expect("there is always a run").extend(timed);
            }
            _ => {}
        })?;
        for run in &mut runs {
            run.sort_by(|a, b| a.minute.total_cmp(&b.minute));
            let first = run.first().map_or(0.0, |pause| pause.minute);
            run.iter_mut().for_each(|pause| pause.minute -= first);
        }
        let mut pauses = runs.into_iter().max_by_key(|run| length(run)).unwrap_or_default();
        pauses.retain(|pause| pause.minute < LOG_LEN_MAX as f64);
        Ok(Self { name: path.file_name().unwrap_or_default().display().to_string(), pauses })
    }

    fn during(&self, minutes: Range<usize>) -> &[Pause] {
        let index = |minute| self.pauses.partition_point(|pause| pause.minute < minute as f64);
        &self.pauses[index(minutes.start)..index(minutes.end)]
    }

    fn is_really_longer(&self, minute: usize) -> bool {
        let back = |minutes| minute.saturating_sub(minutes);
        let next = self.during(minute..minute + 30);
        let day = self.during(back(DAY + 30)..back(30));
        let before = if day.len() >= 10 { day } else { self.during(0..back(10)) };
        next.len() >= 5 && !before.is_empty() && usual(next) >= REALLY_LONGER * usual(before)
    }

    fn injection_minutes(&self) -> impl Iterator<Item = usize> {
        let len = length(&self.pauses);
        (3 * HOUR..len).step_by((len / 8).max(2 * HOUR)).filter(|&minute| {
            let around = [minute - 60, minute - 30, minute, minute + 30];
            self.during(0..minute).len() >= 100
                && self.during(minute..minute + 30).len() >= 15
                && !around.into_iter().any(|minute| self.is_really_longer(minute))
        })
    }

    /// Its clock starts where the history that is kept does.
    fn injected(&self, minute: usize, factor: f64) -> Vec<Pause> {
        let origin = minute.saturating_sub(INJECTION_HISTORY);
        Vec::from_iter(self.during(origin..minute + HOUR + 1).iter().map(|pause| Pause {
            minute: pause.minute - origin as f64,
            seconds: pause.seconds * if pause.minute >= minute as f64 { factor } else { 1.0 },
        }))
    }
}

fn length(pauses: &[Pause]) -> usize {
    pauses.last().map_or(0, |pause| pause.minute.ceil() as usize)
}

fn usual(pauses: &[Pause]) -> f64 {
    median(pauses.iter().map(|pause| pause.seconds))
}

pub fn score(paths: &[PathBuf], promtool: &Promtool) -> anyhow::Result<()> {
    let promtool = promtool.only_scored_groups();
    let logs: Vec<_> = paths.iter().map(|path| Log::read(path)).collect::<Result<_, _>>()?;
    score_pages(&logs, &promtool)?;
    INJECTED_FACTORS.into_iter().try_for_each(|factor| score_injections(&logs, factor, &promtool))
}

fn score_pages(logs: &[Log], promtool: &Promtool) -> anyhow::Result<()> {
    let lengths = Vec::from_iter(logs.iter().map(|log| length(&log.pauses)));
    let minutes = lengths.iter().max().unwrap_or(&0) + AFTERMATH;
    let alerts = promtool
        .alerts(logs.len(), minutes, |index| Scrapes::of_pauses(index, &logs[index].pauses))?;
    let (mut pages, mut false_pages, mut overstay) = (0, 0, 0);
    for ((log, alerts), &end) in logs.iter().zip(&alerts).zip(&lengths) {
        let firing = alerts.regression();
        for minute in firing.pages() {
            let is_true = log.is_really_longer(minute);
            (pages, false_pages) = (pages + 1, false_pages + usize::from(!is_true));
            println!("{}: a {is_true} page at minute {minute}", log.name);
        }
        overstay = overstay.max(firing.0.last().map_or(0, |last| last.saturating_sub(end)));
    }
    let days = lengths.iter().sum::<usize>() as f64 / DAY as f64;
    println!("{} logs, {days:.1} days: {pages} pages, of which {false_pages} false", logs.len());
    println!("No page fired for more than {overstay} min after its log had ended");
    Ok(())
}

fn score_injections(logs: &[Log], factor: f64, promtool: &Promtool) -> anyhow::Result<()> {
    let each = logs.iter().flat_map(|log| log.injection_minutes().map(move |minute| (log, minute)));
    let injections = Vec::from_iter(each);
    let alerts = promtool.alerts(injections.len(), INJECTION_HISTORY + HOUR + 1, |index| {
        let (log, minute) = injections[index];
        Scrapes::of_pauses(index, &log.injected(minute, factor))
    })?;
    let delays =
        Vec::from_iter(injections.iter().zip(&alerts).filter_map(|((_, minute), alerts)| {
            alerts.regression().delay_after(INJECTION_HISTORY.min(*minute))
        }));
    let [promptly, eventually] = [15, HOUR].map(|limit| {
        let caught = delays.iter().filter(|&&delay| delay <= limit).count();
        format!("{caught} ({:.0}%)", 100.0 * caught as f64 / injections.len().max(1) as f64)
    });
    let count = injections.len();
    println!(
        "Of {count} injections of {factor} times, caught in 15 min: {promptly}; in 60: {eventually}"
    );
    Ok(())
}

/// Prints every alert that each log would have fired, with all its kinds of pause and its findings.
pub fn list(paths: &[PathBuf], promtool: &Promtool) -> anyhow::Result<()> {
    for path in paths {
        let mut scrapes = Scrapes::of_log(0, path)?;
        let minutes = scrapes.minutes();
        println!("{}: {} long", path.display(), span(minutes));
        let alerts = promtool.alerts(1, minutes, |_| Ok(std::mem::take(&mut scrapes)))?;
        let mut episodes = Vec::new();
        for (labels, firing) in &alerts[0].0 {
            let shown = ["alertname", "severity", "kind", "rule"].map(|name| labels.get(name));
            let name = Vec::from_iter(shown.into_iter().flatten().cloned()).join(" ");
            let lasted = |start| (start..).take_while(|&minute| firing.has(minute)).count();
            episodes.extend(firing.pages().map(|start| (start, lasted(start), name.clone())));
        }
        episodes.sort();
        for (start, lasted, name) in episodes {
            println!("  after {}, for {}: {name}", span(start), span(lasted));
        }
    }
    Ok(())
}

fn span(minutes: usize) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_mins(minutes as u64))
}
