//! Worked examples, whose figures come from running JVMs or from HotSpot's formulas, and properties.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenured_testkit::assert_close;

use super::*;

/// HotSpot computes in `f32` and truncates to whole bytes.
#[track_caller]
fn assert_as_hotspot(average: &PaddedAverage, expected: [f64; 3]) {
    let actual = [average.average(), average.deviation(), average.padded()].map(Option::unwrap);
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert!((actual - expected).abs() <= 1.0 + 1e-6 * expected, "{actual} is not {expected}");
    }
}

#[test]
fn a_zero_moves_the_deviation_only_in_the_plain_padded_average() {
    let (mut plain, mut no_zero) = (PaddedAverage::new(10, 3.0), PaddedAverage::new(10, 3.0));
    for (sample, expected_plain, expected_no_zero) in [
        (1000.0, [1000.0, 0.0, 1000.0], [1000.0, 0.0, 1000.0]),
        (2000.0, [1500.0, 250.0, 2250.0], [1500.0, 250.0, 2250.0]),
        (0.0, [1005.0, 499.0, 2502.0], [1005.0, 250.0, 1755.0]),
        (4000.0, [1753.0, 935.0, 4561.0], [1753.0, 749.0, 4000.0]),
    ] {
        plain.add(sample);
        no_zero.add_no_zero_deviation(sample);
        assert_as_hotspot(&plain, expected_plain);
        assert_as_hotspot(&no_zero, expected_no_zero);
    }
}

#[test]
fn promotion_samples_give_the_counters_of_the_parallel_run_they_came_from() {
    let mut promoted = PaddedAverage::new(10, 3.0);
    for (sample, counters) in [
        (0, [0, 0, 0]),
        (1536064, [768032, 384016, 1920080]),
        (1810432, [1112024, 487765, 2575320]),
        (1794048, [1282530, 493703, 2763640]),
        (1785856, [1383195, 475495, 2809680]),
        (1810432, [1451553, 456836, 2822062]),
        (784368, [1358147, 473208, 2777772]),
    ] {
        promoted.add_no_zero_deviation(sample.into());
        assert_as_hotspot(&promoted, counters.map(f64::from));
    }
}

#[test]
fn the_weight_falls_in_whole_percents_to_its_setting() {
    for (zeros, weight) in [100, 50, 33, 25, 20, 16, 14, 12, 11, 10, 10, 10].into_iter().enumerate()
    {
        let mut average = Average::new(10);
        average.extend(std::iter::repeat_n(0.0, zeros).chain([100.0]));
        assert_close("the weight", average.get().unwrap(), weight.into(), 1e-12);
    }
}

#[test]
fn a_sequence_predicts_as_g1_does() {
    let mut sequence = Sequence::new(0.3);
    assert_eq!(sequence.prediction(), None);
    for (sample, average, prediction) in [
        (10.0, 10.0, 20.0),
        (20.0, 13.0, 22.75),
        (30.0, 18.1, 27.15),
        (20.0, 18.67, 23.3375),
        (10.0, 16.069, 19.717878),
    ] {
        sequence.add(sample);
        assert_close("the average", sequence.average().unwrap(), average, 1e-12);
        assert_close("the prediction", sequence.prediction().unwrap(), prediction, 1e-7);
    }
}

#[test]
fn a_fit_gives_the_least_squares_line() {
    let fit = LinearFit::from_iter([(10.0, 5.0), (20.0, 9.0), (30.0, 16.0)]);
    assert_close("the slope", fit.slope().unwrap(), 0.55, 1e-12);
    assert_close("the intercept", fit.at(0.0).unwrap(), -1.0, 1e-12);
}

#[test]
fn a_bucket_includes_its_bound() {
    let mut buckets = Buckets::new([0.001, 0.01].into());
    [(0.001, 1), (0.0011, 2), (5.0, 1)]
        .into_iter()
        .for_each(|(value, times)| buckets.add(value, times));
    assert_eq!(Vec::from_iter(buckets.cumulative()), [(0.001, 1), (0.01, 3)]);
    assert_eq!(buckets.count(), 4);
    assert_close("the sum", buckets.sum(), 5.0032, 1e-12);
}

#[test]
fn a_window_keeps_a_sample_for_its_length_and_at_most_a_quarter_more() {
    let seconds = Duration::from_secs;
    let mut window = Window::new(seconds(300));
    for now in 0..2000 {
        window.add(Duration::from_millis(1), 1, seconds(now));
        let held = window.percentiles(seconds(now)).unwrap().count();
        assert!(((now + 1).min(300)..=376).contains(&held), "{held} samples at {now}");
    }
    assert!(window.percentiles(seconds(2375)).is_none());
}

#[test]
fn a_sample_from_a_wild_clock_does_not_stay_in_the_window() {
    let mut window = Window::new(Duration::from_secs(300));
    window.add(Duration::from_secs(9), 1, Duration::MAX);
    window.add(Duration::from_secs(1), 1, Duration::ZERO);
    assert_eq!(window.percentiles(Duration::ZERO).unwrap().at(100.0), 1.0);
}

#[test]
fn a_ceiling_holds_95_times_in_100_however_long_the_tail() {
    for tail in [0.1, 0.5, 1.5] {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ceiling, mut missed, mut bounds) = (Ceiling::new(25), 0, Vec::new());
        for _ in 0..5000 {
            let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
            let sample = (tail * normal).exp();
            missed += u32::from(ceiling.get().is_some_and(|(_, bound)| sample > bound));
            bounds.extend(ceiling.get().map(|(_, bound)| bound));
            ceiling.add(sample);
        }
        assert!((100..=250).contains(&missed), "{missed} misses with a tail of {tail}");
        bounds.sort_by(f64::total_cmp);
        assert!(
            bounds[2500] < (3.0 * tail).exp(),
            "the usual bound is as high as {}",
            bounds[2500]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_average_stays_among_its_samples(
        samples in prop::collection::vec(0.0..1e12, 1..200),
        weight in 1..=100u32,
    ) {
        let mut average = PaddedAverage::new(weight, 3.0);
        samples.iter().for_each(|&sample| average.add(sample));
        let (low, high) = samples.iter().fold((f64::MAX, 0f64), |(low, high), &sample| (low.min(sample), high.max(sample)));
        prop_assert!((low * 0.999_999..=high * 1.000_001).contains(&average.average().unwrap()));
        prop_assert!(average.padded() >= average.average());
    }

    #[test]
    fn a_size_that_never_varied_has_no_slope(
        size in 0..1u64 << 42,
        pauses in prop::collection::vec(0.0..10.0, 0..200),
    ) {
        let fit: LinearFit = pauses.into_iter().map(|pause| (size as f64, pause)).collect();
        prop_assert_eq!(fit.slope(), None);
    }

    /// The lengths cover both the list and the histogram.
    #[test]
    fn percentiles_are_within_a_percent_of_the_sorted_samples(
        mut micros in prop::collection::vec(10..60_000_000u64, 1..1200),
    ) {
        let mut distribution = Distribution::default();
        micros.iter().for_each(|&length| distribution.add(Duration::from_micros(length), 1));
        micros.sort_unstable();
        let percentiles = Percentiles::of([&distribution]).unwrap();
        for percent in [25, 50, 75, 100] {
            let exact = micros[(micros.len() * percent).div_ceil(100) - 1] as f64 / 1e6;
            let tolerance = if percent == 100 { 1e-12 } else { 0.01 };
            assert_close("a percentile", percentiles.at(percent as f64), exact, tolerance);
        }
    }
}
