//! The part of a segment that never changes.

use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tenured_publish::Promotion;
use tenured_publish::format::{Checksum, Geometry, MAGIC, VERSION, WORD, header};

use super::{Fault, INCIDENTS, KINDS, Words, text};
use crate::event::{Expectation, Name};

/// Its geometry is valid. All else is what the publisher claims.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub geometry: Geometry,
    pub opened: SystemTime,
    /// The publisher's clock at `opened`, which is the zero of its events' times.
    pub clock_anchor: u64,
    /// In its own namespace.
    pub pid: u64,
    pub pid_namespace: u64,
    pub start_ticks: u64,
    pub time_namespace: u64,
    pub expectations: Vec<Expectation>,
    pub application: Option<Name>,
    pub runtime: Option<Name>,
    pub version: Option<Name>,
    pub collector: Option<Name>,
    pub instance: Option<Name>,
}

impl Header {
    pub const BYTES: usize = header::LEN * WORD;

    /// `bytes` are from the start of a file.
    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.iter().zip(MAGIC.to_ne_bytes()).any(|(&found, expected)| found != expected) {
            return Err(Fault::Foreign);
        }
        // Nothing after the version means anything until the version is known.
        let [version] = Words::array(bytes, header::VERSION_OFFSET).ok_or(Fault::Truncated)?;
        if version > VERSION {
            return Err(Fault::TooNew { found: version });
        }
        let words: [u64; header::LEN] = Words::array(bytes, 0).ok_or(Fault::Truncated)?;
        let checksum = Checksum::of(words[header::CHECKSUM_OFFSET + 1..].iter().copied());
        if version != VERSION || words[header::CHECKSUM_OFFSET] != checksum {
            return Err(Fault::GarbledHeader);
        }

        let size = |offset: usize| usize::try_from(words[offset]).unwrap_or(usize::MAX);
        let geometry = Geometry {
            rings: size(header::RINGS_OFFSET),
            ring_slots: size(header::RING_SLOTS_OFFSET),
            table_entries: size(header::TABLE_ENTRIES_OFFSET),
        };
        if !geometry.is_valid() {
            return Err(Fault::Geometry);
        }
        let text = |words: Range<usize>| text(&bytes[words.start * WORD..words.end * WORD]);
        Ok(Self {
            geometry,
            opened: UNIX_EPOCH + Duration::from_nanos(words[header::WALL_ANCHOR_OFFSET]),
            clock_anchor: words[header::CLOCK_ANCHOR_OFFSET],
            pid: words[header::PID_OFFSET],
            pid_namespace: words[header::PID_NAMESPACE_OFFSET],
            start_ticks: words[header::START_TICKS_OFFSET],
            time_namespace: words[header::TIME_NAMESPACE_OFFSET],
            expectations: expectations(words[header::EXPECTATIONS_OFFSET]),
            application: text(header::APPLICATION),
            runtime: text(header::RUNTIME),
            version: text(header::RUNTIME_VERSION),
            collector: text(header::COLLECTOR),
            instance: text(header::INSTANCE),
        })
    }
}

fn expectations(word: u64) -> Vec<Expectation> {
    fn chosen<T, const N: usize>(all: [T; N], mask: u64) -> impl Iterator<Item = T> {
        (0..).zip(all).filter(move |(bit, _)| mask >> bit & 1 == 1).map(|(_, member)| member)
    }
    let kinds = chosen(KINDS, header::EXPECTED_KINDS.get(word)).map(Expectation::Pauses);
    let incidents =
        chosen(INCIDENTS, header::EXPECTED_INCIDENTS.get(word)).map(Expectation::Incident);
    let promotion = match header::EXPECTED_PROMOTION.get(word) {
        0 => None,
        how => Some(Expectation::Promotion { estimated: how != Promotion::Exact as u64 }),
    };
    kinds.chain(incidents).chain(promotion).collect()
}
