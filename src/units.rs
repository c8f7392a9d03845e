//! Figures as a person reads them: three significant digits and a unit.

pub fn seconds(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.0009995 => format!("{} µs", digits(value * 1e6)),
        ..0.9995 => format!("{} ms", digits(value * 1e3)),
        ..120.0 => format!("{} s", digits(value)),
        ..7200.0 => format!("{} min", digits(value / 60.0)),
        ..172_800.0 => format!("{} h", digits(value / 3600.0)),
        _ => format!("{} d", digits(value / 86_400.0)),
    }
}

pub fn bytes(value: f64) -> String {
    let units = [("TiB", 4), ("GiB", 3), ("MiB", 2), ("KiB", 1)];
    let mut scaled = units.into_iter().map(|(unit, power)| (value / 1024_f64.powi(power), unit));
    match scaled.find(|&(number, _)| number >= 0.9995) {
        Some((number, unit)) => format!("{} {unit}", digits(number)),
        None => format!("{:.0} B", value.max(0.0)),
    }
}

pub fn rate(bytes_per_second: f64) -> String {
    format!("{}/s", bytes(bytes_per_second))
}

pub fn percent(share: f64) -> String {
    let is_tiny = share != 0.0 && share.abs() < 0.001;
    format!("{:.*}%", if is_tiny { 3 } else { 1 }, share * 100.0)
}

/// A ratio, as the percentage by which it is above or below 1.
pub fn growth(ratio: f64) -> String {
    format!("{:+.0}%", (ratio - 1.0) * 100.0)
}

pub fn whole(value: f64) -> String {
    format!("{value:.0}")
}

pub fn digits(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

pub fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A figure that may be unknown, and is then a dash, never a zero.
pub fn known<T>(value: Option<T>, unit: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".to_owned(), unit)
}
