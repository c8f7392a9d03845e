//! A publisher that laps its reader without rest, and is killed at a random moment.
//!
//! Every part of a pause follows from its number, so a record made of two would show.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use tenured::event::{Event, Pause, Promoted, Report};
use tenured::source::area::AreaFinder;
use tenured::source::{Finder, Intake, Polled, Source};
use tenured_publish::{Kind, Publisher, Timestamp, Unit, Writer};
use tenured_testkit::wait_until;

use crate::files_in;
use crate::puppet::Puppet;

const KILLS: usize = 40;
const MOST_PHASES: u64 = 13;

fn duration(number: u64) -> Duration {
    Duration::from_nanos(number.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 40)
}

fn phase_times(number: u64) -> impl Iterator<Item = Duration> {
    (0..number % MOST_PHASES).map(move |phase| duration(number + phase + 1))
}

/// Runs in the puppet, until it is killed or has long outlived any test.
pub fn flood(publisher: &Publisher, writer: &mut Writer, on_start: impl FnOnce()) {
    let phases = Vec::from_iter(
        (0..MOST_PHASES).map(|number| publisher.phase(Kind::Full, &format!("p{number}"))),
    );
    let (mut committed, began) = (publisher.counter("committed", Unit::Count), Timestamp::now());
    on_start();
    for number in (0..).take_while(|_| began.elapsed().as_secs() < 300) {
        let mut pause = writer.past(Kind::ALL[number as usize % 3], began, duration(number));
        pause.promoted(number);
        phases.iter().zip(phase_times(number)).for_each(|(&id, time)| _ = pause.phase(id, time));
        pause.commit();
        committed.add(1);
    }
}

/// How many pauses were published, from the ring's head and `docs/area-format.md` alone.
fn published(segment: &File) -> u64 {
    let mut head = [0; 8];
    segment.read_exact_at(&mut head, 80 * 8).unwrap();
    let (mut slots, mut number) = (u64::from_ne_bytes(head), 0);
    while slots > 0 {
        slots -= (11 + 2 + 2 + 4 * (number % MOST_PHASES)).div_ceil(8);
        number += 1;
    }
    number
}

struct Account {
    source: Box<dyn Source>,
    delivered: u64,
    unseen: u64,
    next_number: u64,
    time: Duration,
    lost: u64,
    committed: u64,
}

impl Account {
    fn poll(&mut self) -> Polled {
        let mut report = Report::default();
        let status = self.source.poll(&mut report);
        assert_eq!((report.backlog, report.problems.unwrap_or_default()), (vec![], vec![]));
        for event in report.events {
            match event {
                Event::Pause(pause) => self.check(&pause),
                Event::Unseen { count, total, .. } => {
                    self.unseen += count;
                    self.time += total;
                }
                _ => {}
            }
        }
        for reading in report.counters.unwrap_or_default().readings {
            match (reading.metric.name, reading.label.as_deref()) {
                ("area_records_lost_total", _) => self.lost = reading.value as u64,
                (_, Some("committed")) => self.committed = reading.value as u64,
                _ => {}
            }
        }
        status
    }

    fn check(&mut self, pause: &Pause) {
        let Promoted::Bytes(number) = pause.promoted else { panic!("corrupt: {pause:?}") };
        assert!(number >= self.next_number, "pause {number} came twice or out of order");
        assert_eq!((pause.kind as u64, pause.duration), (number % 3, duration(number)));
        assert!(pause.phases.iter().map(|phase| phase.time).eq(phase_times(number)), "{pause:?}");
        self.next_number = number + 1;
        self.delivered += 1;
        self.time += pause.duration;
    }
}

#[derive(Default)]
struct Accounts(Vec<Account>);

impl Intake for Accounts {
    fn offer(&mut self, _owner: u32, source: Box<dyn Source>) -> bool {
        let (delivered, unseen, next_number, time, lost, committed) = Default::default();
        self.0.push(Account { source, delivered, unseen, next_number, time, lost, committed });
        true
    }
}

#[test]
fn no_corrupt_record_is_accepted_and_delivered_plus_lost_is_published() {
    let area = TempDir::new().unwrap();
    let (mut finder, mut accounts) = (AreaFinder::new(area.path().into()), Accounts::default());
    finder.scan(&mut accounts);
    let (mut rng, mut paths, mut segments) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());

    for _ in 0..KILLS {
        let mut puppet = Puppet::start(area.path(), "flood");
        paths.push(files_in(area.path()).into_iter().find(|path| !paths.contains(path)).unwrap());
        segments.push(File::open(paths.last().unwrap()).unwrap());
        finder.scan(&mut accounts);
        let account = accounts.0.last_mut().unwrap();
        puppet.order("flood");
        let mut more_polls = rng.u32(1..20);
        while more_polls > 0 {
            assert!(matches!(account.poll(), Polled::AgainWithin(_)));
            more_polls -= u32::from(account.lost > 0);
            thread::sleep(Duration::from_micros(rng.u64(..1500)));
        }
    }

    assert_eq!(accounts.0.len(), KILLS);
    for (account, segment) in accounts.0.iter_mut().zip(&segments) {
        wait_until("it is found dead", || (account.poll() == Polled::Exited).then_some(()));
        let published = published(segment);
        assert!([0, 1].contains(&(published - account.committed)));
        assert_eq!(account.delivered + account.lost, published);
        assert_eq!(account.next_number, published, "the last record is drained");
        assert_eq!(account.unseen, account.lost);
        assert_eq!(account.time, (0..published).map(duration).sum());
    }
    assert_eq!(files_in(area.path()).len(), 0, "dead segments are swept");
    let sum = |part: fn(&Account) -> u64| accounts.0.iter().map(part).sum::<u64>();
    println!(
        "{} delivered, {} lost",
        sum(|account| account.delivered),
        sum(|account| account.lost)
    );
}
