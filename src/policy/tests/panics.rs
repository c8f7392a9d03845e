//! Forecasts are made while a page is written, and a panic in one costs only its own runtime.

use std::sync::Arc;
use std::time::Duration;

use tenured_testkit::Scrape;

use super::{FATAL_UPTIME, ms, pause};
use crate::collector::{Runtime, Snapshot};
use crate::event::{Event, Identity, Kind, Report};
use crate::export::{Exporter, Format, Settings};
use crate::own::OWN;
use crate::problem::INTERNAL_ERROR;
use crate::report::Listing;

/// It has paused once, and its clock stands at `uptime`.
fn runtime(name: &str, uptime: Duration) -> Arc<Runtime> {
    let identity = Identity { application: name.into(), pid: name.into(), ..Identity::default() };
    let mut runtime = Runtime::new(identity, Arc::default());
    runtime.replay_at(ms(2000));
    let events = vec![Event::Pause(pause(Kind::Young, 1000, 10))];
    runtime.absorb(&mut Report { events, ..Report::default() });
    runtime.replay_at(uptime);
    Arc::new(runtime)
}

fn around_one_at(uptime: Duration) -> Snapshot {
    let runtimes = [("earlier", ms(3000)), ("buggy", uptime), ("later", ms(3000))];
    let runtimes = Vec::from(runtimes.map(|(name, uptime)| runtime(name, uptime)));
    Snapshot { runtimes, ..Snapshot::default() }
}

/// A page on which no forecast panics, and one on which the second runtime's does.
fn pages(format: Format) -> [String; 2] {
    let errors = OWN.errors.with_label_values(&[INTERNAL_ERROR.label]);
    let errors_before = errors.get();
    let pages = [ms(3000), FATAL_UPTIME].map(|uptime| {
        let (exporter, mut page) = (Exporter::new(&Settings::default()), Vec::new());
        exporter.write(&around_one_at(uptime), format, &mut page).unwrap();
        String::from_utf8_lossy(&page).into_owned()
    });
    assert!(errors.get() > errors_before, "the panic was not counted");
    pages
}

#[test]
fn the_other_runtimes_keep_every_series_in_text() {
    let [sound, hurt] = pages(Format::Text).map(|page| Scrape::parse(&page));
    for pid in ["earlier", "later"] {
        assert_eq!(hurt.with("pid", pid).number("gc_pauses_total"), 1.0);
        assert_eq!(hurt.with("pid", pid).to_string(), sound.with("pid", pid).to_string());
    }
}

#[test]
fn the_other_runtimes_keep_every_series_in_protobuf() {
    let pages = pages(Format::Protobuf);
    for pid in ["earlier", "later"] {
        let [sound, hurt] = pages.each_ref().map(|page| page.matches(pid).count());
        assert!(hurt > 10 && hurt == sound, "{pid} is named {hurt} times, and not {sound}");
    }
}

#[test]
fn the_others_are_still_listed_whether_living_or_dead() {
    let mut snapshot = around_one_at(FATAL_UPTIME);
    snapshot.post_mortems.clone_from(&snapshot.runtimes);
    let listing = Listing::of(&snapshot);
    for rows in [listing.runtimes, listing.post_mortems] {
        assert_eq!(Vec::from_iter(rows.into_iter().map(|row| row.pid)), ["earlier", "later"]);
    }
}
