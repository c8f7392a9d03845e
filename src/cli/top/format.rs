//! Numbers as people read them: three digits and a unit, and no space, so that `awk` sees one word.

use crate::units;

fn digits(value: f32) -> String {
    units::digits(value.into())
}

pub fn bytes(bytes: f32) -> String {
    units::bytes(bytes.into()).replace(' ', "")
}

pub fn whole_bytes(count: u64) -> String {
    bytes(count as f32)
}

/// A pause or a part of one.
pub fn duration(seconds: f32) -> String {
    match seconds {
        ..0.9995 => format!("{}ms", digits(seconds * 1e3)),
        _ => format!("{}s", digits(seconds)),
    }
}

/// An age or a forecast.
pub fn span(seconds: f32) -> String {
    match seconds {
        ..100.0 => format!("{seconds:.0}s"),
        ..6000.0 => format!("{:.0}min", seconds / 60.0),
        ..172_800.0 => format!("{:.1}h", seconds / 3600.0),
        _ => format!("{:.0}d", seconds / 86_400.0),
    }
}

pub fn percent(ratio: f32) -> String {
    if ratio > 0.0 && ratio < 0.001 { "<0.1%".to_owned() } else { format!("{:.1}%", ratio * 100.0) }
}

pub fn per_minute(per_second: f32) -> String {
    format!("{}/min", digits(per_second * 60.0))
}

pub fn times(ratio: f32) -> String {
    match ratio {
        ..10.0 => format!("{ratio:.1}x"),
        ..999.5 => format!("{ratio:.0}x"),
        _ => ">999x".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_adds_a_fourth_digit() {
        let durations = [0.000_25, 0.009_999, 0.099_99, 0.9999, 12.34].map(duration);
        assert_eq!(durations, ["0.25ms", "10.0ms", "100ms", "1.00s", "12.3s"]);
        assert_eq!([0, 1536, 5 << 30].map(whole_bytes), ["0B", "1.50KiB", "5.00GiB"]);
        assert_eq!([59.0, 600.0, 9000.0, 1e6].map(span), ["59s", "10min", "2.5h", "12d"]);
    }
}
