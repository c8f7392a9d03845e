//! A publisher in a process of its own, which keeps its own count of what it has published.
//!
//! It reads one order a line, answers each with its count, and exits at the end of its input.
//!
//! ```text
//! young COUNT    so many young pauses, at once
//! full COUNT     so many full ones, each after a failed evacuation
//! every MILLIS   from now on, a young pause at this interval; 0 is never
//! freeze 0       begin a pause, and do not end it
//! ```

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use tenured_publish::{Incident, Kind, Promotion, Publisher, Sizes, Timestamp, Unit};
use tenured_testkit::Child;

const AREA: &str = "TENURED_SOAK_ACTOR_AREA";
const REPLY: &str = "published ";
const REFUSED: i32 = 3;
/// The length of every pause.
pub const PAUSE: Duration = Duration::from_micros(200);

pub struct Actor {
    pub process: Child,
    replies: BufReader<ChildStdout>,
}

impl Actor {
    /// Returns at once, perhaps before it has a segment.
    pub fn spawn(area: &Path, application: &str) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "actor", "--ignored", "--nocapture"]);
        command.env(AREA, area).env("TENURED_APPLICATION", application);
        let mut process = Child::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        Self { replies: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Returns how many pauses it has published, once it has obeyed.
    #[track_caller]
    pub fn order(&mut self, order: &str) -> u64 {
        self.try_order(order).expect("the publisher is running")
    }

    /// `None` if it has exited, as it does when it gets no segment.
    pub fn try_order(&mut self, order: &str) -> Option<u64> {
        writeln!(self.process.stdin.as_mut()?, "{order}").ok()?;
        let mut lines = (&mut self.replies).lines().map_while(Result::ok);
        lines.find_map(|line| line.split_once(REPLY)?.1.parse().ok())
    }

    pub fn was_refused(mut self) -> bool {
        self.process.wait().unwrap().code() == Some(REFUSED)
    }

    pub fn segment(&self) -> PathBuf {
        let maps = fs::read_to_string(format!("/proc/{}/maps", self.process.id())).unwrap();
        maps.split_whitespace().find(|word| word.ends_with(".segment")).unwrap().into()
    }

    pub fn exit(mut self) {
        // This closes its input first.
        self.process.wait().unwrap();
    }
}

/// In a process that [`Actor::spawn`] started, this never returns.
pub fn act_if_asked() {
    let Some(area) = env::var_os(AREA) else { return };
    // The alerts about full collections and failures are for collectors that should have none.
    let builder = Publisher::builder("actor").collector("g1").promotion(Promotion::Exact);
    let publisher = builder.incidents(&[Incident::EvacuationFailure]).area_dir(area).open();
    process::exit(if publisher.error().is_some() { REFUSED } else { obey(&publisher) })
}

fn obey(publisher: &Publisher) -> i32 {
    let (send, orders) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| send.send(line.unwrap())));

    let (mut writer, mut published) = (publisher.writer(), 0);
    let (mut freed, eden) = (publisher.counter("freed", Unit::Bytes), publisher.space("eden"));
    let copy = Kind::ALL.map(|kind| publisher.phase(kind, "copy"));
    let mut interval = Duration::MAX;
    loop {
        let (order, is_answered) = match orders.recv_timeout(interval) {
            Ok(order) => (order, true),
            Err(RecvTimeoutError::Timeout) => ("young 1".to_owned(), false),
            Err(RecvTimeoutError::Disconnected) => return 0,
        };
        let (verb, number) = order.split_once(' ').unwrap();
        match (verb, number.parse().unwrap()) {
            ("every", 0) => interval = Duration::MAX,
            ("every", millis) => interval = Duration::from_millis(millis),
            ("freeze", _) => writer.begin(Kind::Full).park(),
            (_, count) => {
                let kind = if verb == "full" { Kind::Full } else { Kind::Young };
                for _ in 0..count {
                    if kind == Kind::Full {
                        writer.incident(Incident::EvacuationFailure, None);
                    }
                    let start = Timestamp::now().as_nanos() - PAUSE.as_nanos() as u64;
                    let mut pause = writer.past(kind, Timestamp::from_nanos(start), PAUSE);
                    pause.phase(copy[kind as usize], PAUSE / 2).promoted(4096);
                    pause.before(heap(24)).after(heap(16));
                    pause.commit();
                    freed.add(8 << 20);
                    eden.set(0, Some(8 << 20), None);
                }
                published += count;
            }
        }
        if is_answered {
            println!("{REPLY}{published}");
        }
    }
}

fn heap(used_mib: u64) -> Sizes {
    Sizes { heap_used: Some(used_mib << 20), heap_max: Some(1 << 30), ..Sizes::default() }
}
