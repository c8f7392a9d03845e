//! Memory that is caught in the middle of a write, or is damaged. The runtimes here are simulated.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tenured::event::{Event, Report};

use crate::targets::memory::{Process, Story, cpython, dotnet, go};

fn stories() -> [Story; 3] {
    [go::story(), dotnet::story(), cpython::story()]
}

/// What a reader has reported.
#[derive(Default)]
struct Heard {
    pauses: Vec<Duration>,
    unseen: Duration,
}

impl Heard {
    fn add(&mut self, report: Option<Report>) {
        for event in report.into_iter().flat_map(|report| report.events) {
            match event {
                Event::Pause(pause) => self.pauses.push(pause.duration),
                Event::Unseen { total, .. } => self.unseen += total,
                _ => {}
            }
        }
    }

    fn assert_nothing_invented(&mut self, story: &Story, tolerance: Duration) {
        self.pauses.sort();
        assert!(self.pauses.windows(2).all(|pair| pair[0] != pair[1]), "a pause counted twice");
        for &pause in &self.pauses {
            let is_real = story.pauses.iter().any(|real| real.abs_diff(pause) <= tolerance);
            assert!(is_real, "{pause:?} was invented");
        }
    }
}

#[test]
fn a_poll_after_each_collection_sees_every_pause() {
    for story in stories() {
        let (mut process, mut heard) = (Process::new(&story), Heard::default());
        for chapter in &story.chapters {
            chapter.iter().for_each(|&write| _ = process.write(write));
            heard.add(process.poll());
        }
        assert_eq!(heard.pauses, story.pauses);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(15),
        cases: 48,
        failure_persistence: None,
        ..Default::default()
    })]

    /// The gaps are counted in words written, so most polls fall within a collection.
    #[test]
    fn polls_at_any_moments_count_all_the_time_once(
        gaps in prop::collection::vec(prop_oneof![1..40_usize, 1..5000_usize], 1..60),
    ) {
        for story in stories() {
            let (mut process, mut heard) = (Process::new(&story), Heard::default());
            let mut writes = story.chapters.iter().flatten();
            for gap in gaps.iter().copied().chain([usize::MAX, 0]) {
                writes.by_ref().take(gap).for_each(|&write| _ = process.write(write));
                heard.add(process.poll());
            }
            heard.assert_nothing_invented(&story, Duration::ZERO);
            let counted = heard.unseen + heard.pauses.iter().sum();
            prop_assert!(counted.abs_diff(story.pauses.iter().sum()) < Duration::from_micros(1));
        }
    }

    /// No collection falls between two polls here. The time of one that does could hide damage.
    #[test]
    fn a_damaged_word_invents_no_pause(
        chapter in any::<Index>(),
        write in any::<Index>(),
        flipped in prop_oneof![any::<u64>(), (0..64_u32).prop_map(|bit| 1 << bit)],
    ) {
        for story in stories() {
            let (mut process, mut heard) = (Process::new(&story), Heard::default());
            let damaged = chapter.index(40);
            for (number, writes) in story.chapters.iter().enumerate().take(damaged + 3) {
                writes.iter().for_each(|&write| _ = process.write(write));
                if number == damaged {
                    let &(position, value) = write.get(writes);
                    let repair = process.write((position, value ^ flipped));
                    heard.add(process.poll());
                    heard.add(process.poll());
                    process.write(repair);
                }
                heard.add(process.poll());
            }
            // CPython's total is a float, so it can bear a pause out only to the microsecond.
            heard.assert_nothing_invented(&story, Duration::from_micros(1));
        }
    }
}
