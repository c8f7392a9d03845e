//! What a JVM says of itself, and what its pause counters mean.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::directory::Directory;
use crate::event::{Kind, Name};
use crate::source::hotspot::Gc;

/// What a JVM says of itself, once it has started.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Such as `17.0.15`.
    pub version: Option<Name>,
    /// Such as 17.
    pub feature_release: Option<u32>,
    /// `serial`, `parallel`, `cms`, `g1`, `zgc`, `shenandoah` or `epsilon`.
    pub collector: Option<Name>,
    pub started: Option<SystemTime>,
    /// The main class or jar, then the program's arguments. Secret.
    pub command: String,
    /// The JVM's options from every origin, joined by spaces. Secret.
    pub options: String,
    /// The kinds of pause that perfdata counts. A log may only explain these.
    pub counted: Vec<Kind>,
    /// The kinds of pause that this collector has and that only a log can count.
    pub uncounted: Vec<Kind>,
}

impl Facts {
    pub(super) fn read(directory: &Directory, gc: Option<Gc>) -> Self {
        let string = |name| directory.string(name).unwrap_or_default();
        let version = version_in(&string("java.property.java.version"));
        let release = string("java.property.java.vm.specification.version");
        let began = directory.amount("sun.rt.createVmBeginTime").filter(|&millis| millis > 0);

        let timers = gc.map_or([None; 3], |gc| gc.timed_kinds(directory));
        let is_counted = |kind: &Kind| {
            timers.contains(&Some(*kind))
                || *kind != Kind::Young && timers[1] == Some(Kind::Unknown)
        };
        let kinds = gc.map_or(&[Kind::Young, Kind::Cycle, Kind::Full][..], Gc::kinds);
        let (counted, uncounted) = kinds.iter().copied().partition(is_counted);
        Self {
            version,
            feature_release: release.trim_start_matches("1.").parse().ok(),
            collector: gc.map(|gc| Name::new_static(gc.label())),
            started: began.and_then(|millis| UNIX_EPOCH.checked_add(Duration::from_millis(millis))),
            command: string("sun.rt.javaCommand"),
            options: string("java.rt.vmArgs"),
            counted,
            uncounted,
        }
    }
}

/// A `-D` can set this property to anything, and only a version may become a label.
fn version_in(property: &str) -> Option<Name> {
    let (number, suffix) = property.split_once('-').unwrap_or((property, ""));
    let is_number = number.chars().all(|c| c.is_ascii_digit() || c == '.' || c == '_');
    let known = if ["ea", "internal", "beta"].contains(&suffix) { property } else { number };
    (is_number && (1..=24).contains(&number.len())).then(|| known.into())
}

/// What each collector makes of the counters.
impl Gc {
    pub(super) fn detect(directory: &Directory) -> Option<Self> {
        let string = |name| directory.string(name).unwrap_or_default();
        let policy = string("sun.gc.policy.name");
        let space = string("sun.gc.generation.1.space.0.name");
        Some(match (policy.as_str(), space.as_str()) {
            ("Copy:MSC" | "ParNew:MSC", _) => Self::Serial,
            ("ParScav:MSC", _) => Self::Parallel,
            ("ParNew:CMS" | "Copy:CMS", _) => Self::Cms,
            ("GarbageFirst", _) => Self::G1,
            _ if string("sun.gc.collector.1.name").starts_with("Shenandoah") => Self::Shenandoah,
            // With counters missing, G1 could pass for ZGC.
            _ if directory.image.prologue.overflow > 0 && policy.is_empty() => {
                let names = ["sun.gc.collector.0.name", "sun.gc.collector.2.name"];
                return names.iter().any(|name| string(name).starts_with('Z')).then_some(Self::Z);
            }
            ("", "space") => Self::Z,
            ("", "Heap") => Self::Epsilon,
            _ => return None,
        })
    }

    const fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Serial | Self::Parallel => &[Kind::Young, Kind::Full],
            Self::Cms | Self::G1 => &[Kind::Young, Kind::Cycle, Kind::Full],
            Self::Z => &[Kind::Cycle],
            Self::Shenandoah => &[Kind::Cycle, Kind::Full],
            Self::Epsilon => &[],
        }
    }

    /// Whether it empties eden in young pauses. Such a collector names a cause only while it
    /// collects, and has promotion and allocation that can be read from one pause to the next.
    pub(super) const fn scavenges(self) -> bool {
        matches!(self, Self::Serial | Self::Parallel | Self::Cms | Self::G1)
    }

    /// The kind of pause that each of `sun.gc.collector.0` to `2` times, if it times pauses.
    pub(super) fn timed_kinds(self, directory: &Directory) -> [Option<Kind>; 3] {
        let exists =
            [0, 1, 2].map(|n| directory.has(&format!("sun.gc.collector.{n}.lastExitTime")));
        let kinds = match self {
            // JDK 8 books initial marks and remarks together with full collections.
            Self::Cms if !exists[2] => [Kind::Young, Kind::Unknown, Kind::Cycle],
            Self::Serial | Self::Parallel | Self::Cms | Self::G1 => {
                [Kind::Young, Kind::Full, Kind::Cycle]
            }
            Self::Z => [Kind::Cycle; 3],
            // Shenandoah's timers nest and include concurrent work: 100 times its pause time.
            Self::Shenandoah | Self::Epsilon => return [None; 3],
        };
        [0, 1, 2].map(|n| exists[n].then_some(kinds[n]))
    }
}
