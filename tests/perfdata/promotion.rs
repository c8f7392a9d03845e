//! Promotion, against the JVM's own estimate and against its log.

use tenured_testkit::{Jdk, Scrape, assert_close, daemon, need};

use crate::oracle::{after, number_after, padded_average};
use crate::{cases, collect_in_step, pause_count, watched};

/// Percent of each period's allocation that is kept, uneven so that the deviation matters.
const KEEP: [u32; 16] = [0, 30, 5, 40, 10, 0, 0, 25, 50, 5, 15, 35, 0, 20, 45, 10];

cases! { parallel_matches_the_jvms_own_estimate:
    parallel_17(17, "-XX:+UseAdaptiveSizePolicy");
    parallel_21(21, "-XX:+UseAdaptiveSizePolicy");
    parallel_25(25, "-XX:+UseAdaptiveSizePolicy");
    parallel_without_adaptive_sizing_17(17, "-XX:-UseAdaptiveSizePolicy");
}

fn parallel_matches_the_jvms_own_estimate(jdk: &Jdk, sizing: &str) {
    let daemon = daemon!().start();
    let options = format!("-XX:+UseParallelGC -Xms200m -Xmx200m -Xmn16m {sizing}");
    let mut jvm = watched(&daemon, jdk, &options);
    jvm.run("retain 16");
    let scrape = KEEP.map(|keep| collect_in_step(&daemon, &mut jvm, keep)).into_iter().last();
    let (scrape, counters) = (scrape.unwrap(), jdk.counters(jvm.pid()));

    assert_eq!(scrape.value("promotion_samples_skipped_total"), Some(0.0));
    assert_eq!(scrape.value("promotion_estimated"), Some(0.0));
    for (ours, theirs) in [
        ("promotion_avg_bytes", "sun.gc.policy.avgPromotedAvg"),
        ("promotion_deviation_bytes", "sun.gc.policy.avgPromotedDev"),
        ("promotion_padded_avg_bytes", "sun.gc.policy.avgPromotedPaddedAvg"),
    ] {
        println!("{ours}: {:?} against {}", scrape.value(ours), counters[theirs]);
        assert!(counters[theirs] > 100_000.0, "{theirs} is too small to compare");
        assert_close(ours, scrape.number(ours), counters[theirs], 0.001);
    }
    let old = |name| counters[&format!("sun.gc.generation.1.space.0.{name}")];
    let headroom = old("maxCapacity") - old("used");
    let expected = headroom / counters["sun.gc.policy.avgPromotedPaddedAvg"];
    assert_close("headroom", scrape.number("promotion_headroom_ratio"), expected, 0.001);
}

cases! { serial_matches_the_formula_over_its_log:
    serial_8(8);
    serial_11(11);
    serial_17(17);
    serial_21(21);
    serial_25(25);
}

fn serial_matches_the_formula_over_its_log(jdk: &Jdk) {
    let daemon = daemon!().start();
    let details = if jdk.version == 8 { "-XX:+PrintHeapAtGC" } else { "-Xlog:gc+heap" };
    let mut jvm = watched(&daemon, jdk, &format!("-XX:+UseSerialGC -Xms200m -Xmn16m {details}"));
    jvm.run("retain 4");
    // On JDK 25, occupancy is first stored by a collection.
    jvm.run("gc");
    daemon.wait_for(jvm.pid(), "it has seen that", |scrape| pause_count(scrape) == 1.0);
    let scrape = KEEP.map(|keep| collect_in_step(&daemon, &mut jvm, keep)).into_iter().last();

    let lines = jvm.output().lines();
    let old_kib: Vec<f64> = match jdk.version {
        8 => lines
            .filter_map(|line| number_after(after(line, "tenured generation")?, "used "))
            .collect(),
        _ => lines
            .filter(|line| line.contains("Tenured: "))
            .flat_map(|line| ["Tenured: ", "->"].map(|marker| number_after(line, marker).unwrap()))
            .collect(),
    };
    let samples: Vec<_> =
        old_kib.chunks(2).skip(1).map(|pair| (pair[1] - pair[0]) * 1024.0).collect();
    assert_eq!(samples.len(), KEEP.len());
    let scrape = scrape.unwrap();
    assert_eq!(scrape.value("promotion_samples_skipped_total"), Some(0.0));
    assert_close("the total", scrape.number("promoted_bytes_total"), samples.iter().sum(), 0.001);
    let ours = scrape.number("promotion_padded_avg_bytes");
    println!("{ours} against {}", padded_average(&samples));
    assert_close("the padded average", ours, padded_average(&samples), 0.01);
}

#[test]
fn growth_from_an_occupancy_that_was_never_stored_is_not_taken_for_promotion() {
    let jdk = need!(Jdk::find(25));
    let daemon = daemon!().start();
    let mut jvm = watched(&daemon, &jdk, "-XX:+UseSerialGC -Xms200m -Xmn16m");
    let scrape = collect_in_step(&daemon, &mut jvm, 0);
    assert_eq!(scrape.value("promoted_bytes_total"), Some(0.0));
    assert_eq!(scrape.value("promotion_samples_skipped_total"), Some(1.0));
}

cases! { g1_is_near_its_plab_bytes_despite_mixed_pauses:
    g1_11(11);
    g1_17(17);
    g1_21(21);
    g1_25(25);
}

fn g1_is_near_its_plab_bytes_despite_mixed_pauses(jdk: &Jdk) {
    let daemon = daemon!().start();
    let options = "-XX:+UseG1GC -Xms96m -Xmx96m -Xmn12m -XX:InitiatingHeapOccupancyPercent=40 \
        -XX:-G1UseAdaptiveIHOP -Xlog:gc+plab=debug";
    let mut jvm = watched(&daemon, jdk, options);
    jvm.run("retain 16");
    let mut scrape = Scrape::default();
    for pauses in 0.. {
        if pauses >= 70 && jvm.output().matches("Pause Young (Prepare Mixed)").count() >= 2 {
            break;
        }
        assert!(pauses < 2000, "there were no mixed pauses");
        scrape = collect_in_step(&daemon, &mut jvm, 15);
    }

    let (mut young_only, mut plab_bytes) = (Vec::new(), None);
    for line in jvm.output().lines() {
        if line.contains("Old PLAB allocation") {
            // Not `used`: a buffer's unfilled end takes up the old generation just the same.
            plab_bytes = number_after(line, "allocated: ");
        } else if line.contains("Pause Young") && !line.contains("(Mixed)") {
            young_only.extend(plab_bytes.take());
        }
    }
    let skipped = scrape.number("promotion_samples_skipped_total");
    let samples = scrape.with("kind", "young").number("gc_pause_seconds_count") - skipped;
    let ours = scrape.number("promoted_bytes_total") / samples;
    let theirs = young_only.iter().sum::<f64>() / young_only.len() as f64;
    println!("{ours} against {theirs}, from {samples} samples with {skipped} skipped");
    assert_close("mean promotion", ours, theirs, 0.15);
    assert_eq!(scrape.value("promotion_estimated"), Some(1.0));
    assert!(skipped > 0.0);
}
