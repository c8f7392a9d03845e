//! Runtimes come and go, by exit and by SIGKILL, while their files are spoilt.
//!
//! The seed and a runtime's number decide its fate. How their lives overlap is left to the kernel.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tenured_testkit::{Daemon, Jdk, Node};

use super::actor::Actor;
use super::footprint::Footprint;
use super::go::GoProgram;
use super::replicas::Replicas;
use super::residents::Residents;
use super::stage::Stage;
use super::{page, visitors};

/// How the name of a short-lived runtime's application starts.
const VISITOR: &str = "visitor-";
const ONE_GO_PROGRAM_IN: u32 = 20;
const SCRAPE_INTERVAL: Duration = Duration::from_millis(500);
/// Long enough for an idle thread to end and a half-made segment to be swept, on a busy machine.
const SETTLING_LIMIT: Duration = Duration::from_secs(120);

pub struct Plan<'a> {
    pub seed: u64,
    /// After each, the daemon must be back where it began.
    pub rounds: u64,
    /// In each round, with the JVMs and replicas.
    pub runtimes: u64,
    /// Those whose files are spoilt.
    pub jvms: u64,
    /// Those whose exits must all be counted. A third are JVMs in containers.
    pub replicas: u64,
    pub at_once: usize,
    /// The steady JVMs and the replicas use the first, which must have unified logging.
    pub jdks: &'a [Jdk],
    pub go_puppet: &'a Path,
}

impl Plan<'_> {
    /// Spreads `count` numbers evenly over each round. Returns the place of `number` among them.
    fn place_among(&self, count: u64, number: u64) -> Option<u64> {
        (number * count % self.runtimes < count).then(|| number * count / self.runtimes)
    }
}

/// Returns the daemon's footprint at the start, and after each round.
pub fn run(plan: &Plan) -> Vec<Footprint> {
    let node = Node::default();
    let replicas = Replicas::start(&node, plan.go_puppet);
    let stage = Stage::start(node, &plan.jdks[0], plan.go_puppet);
    let (daemon, mut residents) = (&stage.daemon, Residents::start(&stage));
    replicas.assert_all_counted(daemon);
    sleep(SCRAPE_INTERVAL);
    let mut footprints = vec![Footprint::of(daemon)];
    println!("at the start: {}", footprints[0]);
    for round in 0..plan.rounds {
        let seen = play_round(plan, round, &stage, &mut residents, &replicas);
        let footprint = settle(daemon, &footprints[0]);
        println!("after {} runtimes: {footprint}", (round + 1) * plan.runtimes);
        let [paused, exited] = [seen.pauses.len(), seen.exits.len()];
        println!("  {paused} visitors were in a scrape, and so were the exits of {exited}");
        assert!(paused > 0 && exited > 0);
        replicas.assert_all_counted(daemon);
        footprints.push(footprint);
    }

    residents.assert_all_counted(daemon);
    let page = page::sound(daemon);
    let noticed = page::samples(&page)
        .filter(|&(series, count)| series.starts_with("tenured_errors") && count > 0.0);
    noticed.for_each(|(series, count)| println!("{series} {count}"));
    footprints
}

fn play_round(
    plan: &Plan,
    round: u64,
    stage: &Stage,
    residents: &mut Residents,
    replicas: &Replicas,
) -> Seen {
    let next = AtomicU64::new(round * plan.runtimes);
    let host_visitors = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let numbers = numbers.take_while(|&number| number < (round + 1) * plan.runtimes);
        numbers.filter_map(|number| visit(plan, number, stage, replicas)).collect::<Vec<_>>()
    };
    let mut seen = Seen::default();
    residents.steady.publisher.order("every 10");
    let known: Vec<_> = thread::scope(|scope| {
        let hosts: Vec<_> = (0..plan.at_once).map(|_| scope.spawn(host_visitors)).collect();
        while hosts.iter().any(|host| !host.is_finished()) {
            residents.collect();
            seen.note(&page::sound(&stage.daemon));
            // The other reader of a runtime's state.
            stage.daemon.get("/api/v1/runtimes");
            sleep(SCRAPE_INTERVAL);
        }
        hosts.into_iter().flat_map(|host| host.join().unwrap()).collect()
    });
    for (application, own) in known {
        let counted = seen.pauses.get(&application).copied().unwrap_or_default();
        assert!(counted <= own, "{application} had {own} pauses, and not {counted}");
    }
    seen
}

/// What the scrapes have shown of the visitors, by application.
#[derive(Default)]
struct Seen {
    pauses: HashMap<String, u64>,
    exits: HashSet<String>,
}

impl Seen {
    /// No count of pauses may fall and no visitor may exit twice, not even if its files are spoilt.
    fn note(&mut self, page: &str) {
        for (application, count) in sums(page, "tenured_gc_pause_seconds_count") {
            let before = self.pauses.insert(application.to_owned(), count);
            assert!(
                before <= Some(count),
                "{application}'s pauses fell from {before:?} to {count}"
            );
        }
        for (application, count) in sums(page, "tenured_runtime_exits_total") {
            assert!(count <= 1, "{application} exited {count} times");
            self.exits.extend((count == 1).then(|| application.to_owned()));
        }
    }
}

/// The sum of a metric's series for each visitor.
fn sums<'a>(page: &'a str, metric: &str) -> HashMap<&'a str, u64> {
    let (mut sums, start) = (HashMap::<_, u64>::new(), format!("{metric}{{application=\""));
    for (series, value) in page::samples(page) {
        if let Some(rest) = series.strip_prefix(&start).filter(|rest| rest.starts_with(VISITOR)) {
            let sum = sums.entry(rest.split_once('"').unwrap().0).or_default();
            *sum = sum.saturating_add(value as u64);
        }
    }
    sums
}

fn settle(daemon: &Daemon, start: &Footprint) -> Footprint {
    let (began, mut was_back) = (Instant::now(), false);
    loop {
        sleep(SCRAPE_INTERVAL);
        let now = Footprint::of(daemon);
        // Memory is read before the series, and given back a moment after they have gone.
        if std::mem::replace(&mut was_back, now.is_back_at(start)) && was_back {
            return now;
        }
        let odd: Vec<_> = now.series.symmetric_difference(&start.series).take(20).collect();
        let new =
            Vec::from_iter(now.descriptors.iter().filter(|to| !start.descriptors.contains(to)));
        assert!(began.elapsed() < SETTLING_LIMIT, "from {start}\nto {now}\n{odd:#?}\n{new:#?}");
    }
}

/// One runtime's life. Returns its name and count of pauses, where the daemon must not exceed that.
fn visit(plan: &Plan, number: u64, stage: &Stage, replicas: &Replicas) -> Option<(String, u64)> {
    let mut random = Rng::with_seed(plan.seed << 32 | number);
    let application = format!("{VISITOR}{number}");
    let pauses = if let Some(replica) = plan.place_among(plan.replicas, number + 1) {
        replicas.live(stage, replica);
        None
    } else if plan.place_among(plan.jvms, number).is_some() {
        visitors::jvm(random.choice(plan.jdks).unwrap(), &application, &mut random);
        None
    } else if random.u32(..ONE_GO_PROGRAM_IN) == 0 {
        Some(visitors::go(GoProgram::spawn(plan.go_puppet, &application), &mut random))
    } else {
        visitors::publisher(Actor::spawn(&stage.daemon.area, &application), &mut random)
    };
    Some((application, pauses?))
}
