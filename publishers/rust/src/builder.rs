//! What is settled when a publisher opens: who it is, what it can report, and how much room it has.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{env, fs, process};

use crate::format::{self, Checksum, Geometry, WORD, header, put_text, record};
use crate::segment::Segment;
use crate::values::nanos;
use crate::{Error, Incident, Kind, Promotion, Publisher, Timestamp, area};

const SLOT_BYTES: usize = record::SLOT_LEN * WORD;

/// Opens a [`Publisher`]. An application's name is cut at 128 bytes, and other text at 64.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    runtime: String,
    version: String,
    collector: String,
    application: Option<String>,
    instance: Option<String>,
    dir: Option<PathBuf>,
    kinds: u64,
    incidents: u64,
    promotion: Option<Promotion>,
    geometry: Geometry,
}

impl Builder {
    pub(crate) fn new(runtime: &str) -> Self {
        let builder = Self {
            runtime: runtime.to_owned(),
            version: String::new(),
            collector: String::new(),
            application: None,
            instance: None,
            dir: None,
            kinds: 0,
            incidents: 0,
            promotion: None,
            geometry: Geometry {
                rings: 1,
                ring_slots: (256 << 10) / SLOT_BYTES,
                table_entries: Geometry::MAX_TABLE_ENTRIES,
            },
        };
        builder.kinds(&Kind::ALL)
    }

    /// The runtime's version.
    pub fn version(self, version: &str) -> Self {
        Self { version: version.to_owned(), ..self }
    }

    /// The collector's name, such as `mark-sweep`.
    pub fn collector(self, collector: &str) -> Self {
        Self { collector: collector.to_owned(), ..self }
    }

    /// The `application` label, unless `TENURED_APPLICATION` or `OTEL_SERVICE_NAME` is set. The
    /// default is the executable's name.
    pub fn application(self, application: &str) -> Self {
        Self { application: Some(application.to_owned()), ..self }
    }

    /// Tells this heap from others in its process, as a suffix of the `pid` label. By default a
    /// process's first publisher has none, and later ones are numbered from 2.
    pub fn instance(self, instance: &str) -> Self {
        Self { instance: Some(instance.to_owned()), ..self }
    }

    /// Publishes in this directory, whatever `TENURED_AREA_DIR` says.
    pub fn area_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { dir: Some(dir.into()), ..self }
    }

    /// The kinds of pause that this collector has; by default, all. Their series start at 0, so
    /// that a query sees the first of each.
    pub fn kinds(self, kinds: &[Kind]) -> Self {
        Self { kinds: kinds.iter().fold(0, |mask, &kind| mask | 1 << kind as u32), ..self }
    }

    /// The incidents that this collector can report; by default, none. Their series start at 0.
    pub fn incidents(self, incidents: &[Incident]) -> Self {
        Self {
            incidents: incidents.iter().fold(0, |mask, &incident| mask | 1 << incident as u32),
            ..self
        }
    }

    /// Says that young pauses report their promoted bytes, and how well.
    pub fn promotion(self, promotion: Promotion) -> Self {
        Self { promotion: Some(promotion), ..self }
    }

    /// How many [`Writer`](crate::Writer)s can exist at once: 1 by default, and at most 16.
    pub fn writers(mut self, writers: usize) -> Self {
        self.geometry.rings = writers.clamp(*Geometry::RINGS.start(), *Geometry::RINGS.end());
        self
    }

    /// The size of each writer's ring, rounded up to a power of two from 16 KiB to 4 MiB. The
    /// default, 256 KiB, holds 2,048 bare pauses, or about 300 with sizes and 16 phases.
    pub fn ring_bytes(mut self, bytes: usize) -> Self {
        let (least, most) = Geometry::RING_SLOTS.into_inner();
        self.geometry.ring_slots =
            bytes.div_ceil(SLOT_BYTES).clamp(least, most).next_power_of_two();
        self
    }

    /// Creates the segment. If that fails the publisher does nothing, and
    /// [`Publisher::error`] says why.
    #[must_use]
    pub fn open(&self) -> Publisher {
        let from_environment =
            || env::var_os(area::AREA_DIR_VARIABLE).filter(|dir| !dir.is_empty());
        let dir = self.dir.clone().or_else(|| from_environment().map(PathBuf::from));
        let dir = dir.unwrap_or_else(|| area::DEFAULT_AREA_DIR.into());
        let instance = self.instance.clone().unwrap_or_else(next_instance);
        let added = area::add_segment(&dir, self.geometry.file_bytes(), &self.header(&instance))
            .map_err(|cause| Error::Area { dir: dir.clone(), cause: Arc::new(cause) });
        let path = added.as_ref().ok().map(|(_, path)| path.clone());
        let segment = Segment::new(added.map(|(mapping, _)| mapping), self.geometry);
        Publisher::new(segment, path, self.clone().area_dir(dir).instance(&instance))
    }

    fn header(&self, instance: &str) -> [u64; header::LEN] {
        let mut words = [0; header::LEN];
        words[header::MAGIC_OFFSET] = format::MAGIC;
        words[header::VERSION_OFFSET] = format::VERSION;
        words[header::RINGS_OFFSET] = self.geometry.rings as u64;
        words[header::RING_SLOTS_OFFSET] = self.geometry.ring_slots as u64;
        words[header::TABLE_ENTRIES_OFFSET] = self.geometry.table_entries as u64;
        words[header::WALL_ANCHOR_OFFSET] = UNIX_EPOCH.elapsed().map_or(0, nanos);
        words[header::CLOCK_ANCHOR_OFFSET] = Timestamp::now().as_nanos();
        words[header::PID_OFFSET] = process::id().into();
        words[header::PID_NAMESPACE_OFFSET] = namespace("pid");
        words[header::START_TICKS_OFFSET] = start_ticks().unwrap_or(0);
        words[header::TIME_NAMESPACE_OFFSET] = namespace("time");
        words[header::EXPECTATIONS_OFFSET] = header::EXPECTED_KINDS.put(self.kinds)
            | header::EXPECTED_PROMOTION
                .put(self.promotion.map_or(0, |promotion| promotion as u64))
            | header::EXPECTED_INCIDENTS.put(self.incidents);
        put_text(&mut words[header::APPLICATION], &self.application_name());
        put_text(&mut words[header::RUNTIME], &self.runtime);
        put_text(&mut words[header::RUNTIME_VERSION], &self.version);
        put_text(&mut words[header::COLLECTOR], &self.collector);
        put_text(&mut words[header::INSTANCE], instance);
        words[header::CHECKSUM_OFFSET] =
            Checksum::of(words[header::CHECKSUM_OFFSET + 1..].iter().copied());
        words
    }

    fn application_name(&self) -> String {
        let variables = ["TENURED_APPLICATION", "OTEL_SERVICE_NAME"];
        let executable = || Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into());
        let chosen = variables.into_iter().filter_map(env::var_os).find(|name| !name.is_empty());
        chosen
            .map(|name| name.to_string_lossy().into())
            .or_else(|| self.application.clone())
            .or_else(executable)
            .unwrap_or_default()
    }
}

/// The inode of one of this process's namespaces, or 0 where `/proc` does not tell.
fn namespace(name: &str) -> u64 {
    fs::metadata(format!("/proc/self/ns/{name}")).map_or(0, |namespace| namespace.ino())
}

/// Field 22 of `/proc/self/stat`. Field 2 may hold anything, so count from its closing bracket.
fn start_ticks() -> Option<u64> {
    let stat = fs::read("/proc/self/stat").ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(22 - 3)?.parse().ok()
}

fn next_instance() -> String {
    /// A pid above a count of its unnamed publishers, so that a forked child counts afresh.
    static OPENED: AtomicU64 = AtomicU64::new(0);
    let pid = u64::from(process::id());
    let next = |opened: u64| if opened >> 32 == pid { opened + 1 } else { pid << 32 | 1 };
    match next(OPENED.update(Ordering::Relaxed, Ordering::Relaxed, next)) as u32 {
        1 => String::new(),
        ordinal => ordinal.to_string(),
    }
}
