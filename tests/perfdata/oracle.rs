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

/// A pause is an outermost pair of brackets. Concurrent records that cut into one are pairs too.
fn jdk8(log: &str) -> Vec<Logged> {
    let (mut pauses, mut opened) = (Vec::new(), Vec::new());
    for (at, bracket) in log.match_indices(['[', ']']) {
        if bracket == "[" {
            // A range of addresses ends in a round bracket.
            opened.extend((!log[at..].starts_with("[0x")).then_some(at));
        } else if let Some(start) = opened.pop().filter(|_| opened.is_empty()) {
            pauses.extend(jdk8_record(&log[start..at]));
        }
    }
    pauses
}

fn jdk8_record(record: &str) -> Option<Logged> {
    let seconds = record.strip_suffix(" secs")?.rsplit(' ').next()?.parse().ok()?;
    let is = |starts: &[&str]| starts.iter().any(|start| record.starts_with(start));
    let kind = match () {
        () if is(&["[Full GC"]) => "full",
        () if is(&["[GC (CMS ", "[GC remark", "[GC cleanup"]) => "cycle",
        () if is(&["[GC (", "[GC pause"]) => "young",
        () => return None,
    };
    Some(Logged { kind, seconds })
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
