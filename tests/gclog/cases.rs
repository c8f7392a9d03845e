//! The odd shapes of old JDKs' logs. `tests/fixtures/gclog/cases` has a small one of each.

use tenured::event::{Event, Kind, Pause};
use tenured_testkit::assert_close;

use crate::fixtures::{entries, events, pauses, read};

fn case(name: &str) -> String {
    read(&format!("cases/{name}.log"))
}

/// Each pause's kind by its first letter, in order.
fn kinds(pauses: &[Pause]) -> String {
    pauses.iter().map(|pause| &pause.kind.label()[..1]).collect()
}

#[test]
fn each_case_has_its_pauses_and_its_collector_in_one_unbroken_run() {
    for (name, expected, seconds, collector) in [
        ("jdk8-cms-fls-promotion-failed", "yfy", 3.04, "cms"),
        ("jdk8-shenandoah-full", "ccff", 2.302, "shenandoah"),
        ("jdk7-cms-print-tlab", "yyc", 4.01, "cms"),
        ("jdk7-cms-fls-no-cause", "yy", 0.04, "cms"),
        ("cms-fls-scavenge-in-remark-no-cause", "yc", 0.12, "cms"),
        ("jdk5-heap-dump-inside-record", "yy", 0.04, "cms"),
        ("cms-young-ends-after-remark", "yyc", 2.12, "cms"),
        ("jdk8-cms-with-defnew", "yc", 0.03, "cms"),
        ("jdk8-parnew-with-serial-old", "yf", 1.02, "serial"),
        ("jdk6-g1-heap-row", "yy", 0.02, "g1"),
        ("jdk8-parallel-leak-no-header", &"f".repeat(40), 40.0, "parallel"),
        ("jdk25-g1-pinned", "yyyyy", 0.01, "g1"),
    ] {
        let log = case(name);
        let ((entries, facts), found) = (entries(&log), pauses(&log));
        assert_eq!(kinds(&found), expected, "{name}");
        assert_close(
            name,
            found.iter().map(|pause| pause.duration.as_secs_f64()).sum(),
            seconds,
            1e-9,
        );
        let gc = facts.collector.unwrap();
        assert_eq!(gc.label(), collector, "{name}");
        let events = events(&log);
        let traits = events.iter().rfind(|event| matches!(event, Event::Traits(_)));
        assert_eq!(traits, Some(&Event::Traits(gc.traits())), "{name}");
        assert_eq!(entries.len(), events.len(), "{name} has a restart");
        assert!(!events.iter().any(|event| matches!(event, Event::Gap(_))), "{name}");
    }
    assert_eq!(pauses(&case("g1-leak-ends-in-oom")).len(), 33);
}

#[test]
fn the_heap_is_the_records_own() {
    let heap = |pause: &Pause| (pause.before.heap_used.unwrap(), pause.after.heap_used.unwrap());
    assert_eq!(heap(&pauses(&case("jdk6-g1-heap-row"))[0]), (60 << 20, 20 << 20));
    // Its young generation was last seen full, before the compaction emptied it.
    let full = &pauses(&case("jdk8-cms-fls-promotion-failed"))[1];
    assert_eq!(heap(full), (480_000 << 10, 150_000 << 10));
}

#[test]
fn any_output_may_be_glued_after_a_bracket_of_the_jvms() {
    let record = "10.000: [GC@10.001: [ParNew@: 900K->900K(900K), 0.1 secs]10.1: [CMS@10.2: \
                  [weak refs processing@, 0.2 secs]: 4000K->1000K(4096K), 2.0 secs] \
                  4900K->1000K(4996K)@, 3.0 secs]";
    let places = record.matches('@').count();
    for glue in [
        "Before GC:\nStatistics for BinaryTreeDictionary:\n-----\n",
        " TLAB: gc thread: 0x7f [id: 1] refills: 9\n",
        "CMS: Large block 0x00000000f0001000\n",
        "[Unloading class sun.reflect.GeneratedMethodAccessor1]\n",
        "bailing out to foreground collection\n",
        "Order 6 was paid\n",
        "\n",
    ] {
        for place in 0..places {
            let log = record.replacen('@', "", place).replacen('@', glue, 1).replace('@', "");
            let [pause] = &pauses(&log)[..] else { panic!("{log}") };
            let found = (pause.kind, pause.duration.as_millis(), pause.after.old_used);
            assert_eq!(found, (Kind::Full, 3000, Some(1000 << 10)), "{log}");
        }
    }
}

#[test]
fn a_record_that_never_ends_is_a_gap_and_costs_no_other() {
    let log = case("cms-young-ends-after-remark");
    let cut = &log[..log.rfind(": 81920K->4000K").unwrap()];
    let next = "30.000: [GC 30.000: [ParNew: 9K->1K(9K), 0.1 secs] 19K->12K(99K), 0.1 secs]\n";
    for (log, expected) in [(cut.to_owned(), "yc"), (cut.to_owned() + next, "ycy")] {
        assert_eq!(kinds(&pauses(&log)), expected);
        assert_eq!(events(&log).iter().filter(|event| matches!(event, Event::Gap(_))).count(), 1);
    }
}

#[test]
fn a_full_permanent_generation_is_the_cause_only_while_the_old_one_has_room() {
    for (cause, old, permanent, expected) in [
        ("", 0, 21_246, Some("metadata_threshold")),
        ("", 0, 12_000, None),
        ("", 999_000, 21_246, None),
        ("(System) ", 0, 21_246, Some("system_gc")),
    ] {
        let line = format!(
            "3.0: [Full GC {cause}3.0: [CMS: {old}K->4727K(1000000K), 0.2 secs] \
             1053815K->4727K(1400000K), [CMS Perm : {permanent}K->11212K(21248K)], 0.2 secs]"
        );
        assert_eq!(pauses(&line)[0].cause.as_deref(), expected, "{line}");
        assert!(events(&line).contains(&Event::Metaspace { committed: 21_248 << 10 }));
    }
}

#[test]
fn a_full_collection_of_cms_that_leaves_the_young_generation_did_not_compact() {
    let told_not_to = "CommandLine flags: -XX:-UseCMSCompactAtFullCollection\n";
    for (header, old_after, heap_after, expected) in [
        ("", 20_284, 39_932, "non_compacting"),
        (told_not_to, 30_000, 30_000, "compacting"),
        // There was no room to move anything.
        ("", 43_700, 63_348, "compacting"),
        (told_not_to, 43_700, 63_348, "non_compacting"),
    ] {
        let log = format!(
            "{header}0.3: [GC (Allocation Failure) 0.3: [ParNew: 19648K->19648K(19648K), 0.0001 secs]0.3: \
             [CMS0.3: [CMS-concurrent-sweep: 0.002/0.002 secs]\n (concurrent mode failure): \
             43705K->{old_after}K(43712K), 0.006 secs] 63353K->{heap_after}K(63360K), 0.007 secs]"
        );
        assert_eq!(pauses(&log)[0].step.as_deref(), Some(expected), "{log}");
    }
}
