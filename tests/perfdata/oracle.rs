//! Reads just enough of a GC log to check the daemon by, sharing no code with it.

#[derive(Clone, Copy, Debug)]
pub struct Logged {
    pub kind: &'static str,
    pub seconds: f64,
}

pub fn pauses(log: &str) -> Vec<Logged> {
    if log.contains("][gc") { log.lines().filter_map(unified).collect() } else { jdk8(log) }
}

fn unified(line: &str) -> Option<Logged> {
    let (_, pause) = line.split_once(" Pause ")?;
    let millis: f64 = pause.rsplit(' ').next()?.strip_suffix("ms")?.parse().ok()?;
    let kind = match pause.split(' ').next()? {
        "Young" => "young",
        "Full" => "full",
        _ => "cycle",
    };
    Some(Logged { kind, seconds: millis / 1e3 })
}

/// For `-XX:+PrintGC` without details, where only G1's concurrent records cut into others.
fn jdk8(log: &str) -> Vec<Logged> {
    let mut pieces = log.split("[GC concurrent-");
    let first = pieces.next();
    let whole: String = first.into_iter().chain(pieces.filter_map(|it| after(it, "]"))).collect();
    let record = |record: &str| {
        let seconds = record.strip_suffix(" secs]")?.rsplit(' ').next()?.parse().ok()?;
        let is = |words: &[&str]| words.iter().any(|word| record.contains(word));
        let kind = match () {
            () if is(&["[Full GC"]) => "full",
            () if is(&["(CMS ", "[GC remark", "[GC cleanup"]) => "cycle",
            () => "young",
        };
        Some(Logged { kind, seconds })
    };
    whole.split_inclusive(" secs]").filter_map(record).collect()
}

pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    Some(text.split_once(marker)?.1)
}

/// The whole number that follows `marker`.
pub fn number_after(text: &str, marker: &str) -> Option<f64> {
    after(text, marker)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// HotSpot's padded promotion average, with a weight of 10 and a padding of 3.
pub fn padded_average(samples: &[f64]) -> f64 {
    let (mut average, mut deviation) = (0.0, 0.0);
    for (n, &sample) in (1..).zip(samples) {
        let weight = f64::from(i32::max(10, 100 / n)) / 100.0;
        average += weight * (sample - average);
        if sample != 0.0 {
            deviation += weight * ((sample - average).abs() - deviation);
        }
    }
    average + 3.0 * deviation
}
