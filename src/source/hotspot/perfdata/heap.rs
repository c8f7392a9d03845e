//! The heap's spaces, with each collector's quirks taken out.

use super::directory::Directory;
use super::layout::{Image, Long};
use crate::event::Sizes;
use crate::source::hotspot::Gc;

/// G1 on JDK 8 to 17 adds this to each space's capacities, so that none is ever zero.
const G1_PADDING: u64 = 8;

pub struct Heap {
    young: Option<Generation>,
    old: Option<Generation>,
    /// Whether each generation may grow to the whole heap, so that their limits must not be added.
    shared_limit: bool,
    padded: bool,
    /// False for the collectors that leave their `used` counters to a sampler thread, on JDK 25,
    /// which has none. They then change only at collections, and eden always reads 0.
    is_sampled: bool,
}

struct Generation {
    /// Less than its spaces' limits together, since they grow at each other's expense.
    max: Long,
    spaces: Vec<SpacePlaces>,
}

struct SpacePlaces {
    used: Long,
    capacity: Long,
    max: Long,
}

pub struct Space {
    pub name: &'static str,
    pub used: Option<u64>,
    pub capacity: Option<u64>,
    pub max: Option<u64>,
}

impl Generation {
    fn locate(directory: &Directory, number: usize) -> Option<Self> {
        let long = |name: &str| directory.long(&format!("sun.gc.generation.{number}.{name}"));
        let space = |n: usize| {
            Some(SpacePlaces {
                used: long(&format!("space.{n}.used"))?,
                capacity: long(&format!("space.{n}.capacity"))?,
                max: long(&format!("space.{n}.maxCapacity"))?,
            })
        };
        let count = directory.image.amount(long("spaces")?).filter(|n| (1..=3).contains(n))?;
        let spaces = (0..count as usize).map(space).collect::<Option<_>>()?;
        Some(Self { max: long("maxCapacity")?, spaces })
    }
}

impl Heap {
    pub fn locate(directory: &Directory, gc: Gc) -> Self {
        let young = Generation::locate(directory, 0);
        let old = Generation::locate(directory, 1).filter(|_| young.is_some() || !gc.scavenges());
        let unused_survivor = directory.amount("sun.gc.generation.0.space.1.capacity");
        Self {
            young,
            old,
            shared_limit: !matches!(gc, Gc::Serial | Gc::Parallel | Gc::Cms),
            padded: gc == Gc::G1 && unused_survivor == Some(G1_PADDING),
            is_sampled: directory.has("sun.os.hrt.ticks")
                || !matches!(gc, Gc::Serial | Gc::Parallel),
        }
    }

    pub fn sizes(&self, image: &Image) -> Sizes {
        let Some(old) = &self.old else { return Sizes::default() };
        let tenured = self.total("old", &old.spaces, image);
        let Some(young) = &self.young else {
            let (heap_used, heap_capacity, heap_max) =
                (tenured.used, tenured.capacity, tenured.max);
            return Sizes { heap_used, heap_capacity, heap_max, ..Sizes::default() };
        };
        let nursery = self.total("young", &young.spaces, image);
        let add = |a: Option<u64>, b: Option<u64>| a?.checked_add(b?);
        Sizes {
            heap_used: add(nursery.used, tenured.used),
            heap_capacity: add(nursery.capacity, tenured.capacity),
            heap_max: match self.shared_limit {
                true => tenured.max,
                false => add(image.amount(young.max), tenured.max),
            },
            young_used: nursery.used,
            young_capacity: nursery.capacity,
            old_used: tenured.used,
            old_capacity: tenured.capacity,
            old_max: tenured.max,
        }
    }

    pub fn survivors(&self, image: &Image) -> Option<u64> {
        self.total("survivor", self.young.as_ref()?.spaces.get(1..3)?, image).used
    }

    pub fn spaces(&self, image: &Image) -> Vec<Space> {
        let Some(old) = &self.old else { return Vec::new() };
        let total = |name, spaces| self.total(name, spaces, image);
        match self.young.as_ref().map(|young| young.spaces.split_at(1)) {
            None => vec![total("heap", &old.spaces)],
            Some((young, [])) => vec![total("young", young), total("old", &old.spaces)],
            Some((eden, survivors)) => {
                let mut eden = total("eden", eden);
                eden.used = eden.used.filter(|_| self.is_sampled);
                vec![eden, total("survivor", survivors), total("old", &old.spaces)]
            }
        }
    }

    /// Unsampled spaces read 0 until the first collection, though the old one starts out holding
    /// the archived heap objects.
    fn is_measured(&self, image: &Image) -> bool {
        let mut spaces =
            self.young.iter().chain(&self.old).flat_map(|generation| &generation.spaces);
        self.is_sampled || spaces.any(|space| image.amount(space.used) > Some(0))
    }

    fn total(&self, name: &'static str, spaces: &[SpacePlaces], image: &Image) -> Space {
        let padding = if self.padded { G1_PADDING } else { 0 };
        let sum = |place: fn(&SpacePlaces) -> Long, padding| {
            spaces.iter().try_fold(0u64, |sum, space| {
                sum.checked_add(image.amount(place(space))?.checked_sub(padding)?)
            })
        };
        Space {
            name,
            used: sum(|space| space.used, 0).filter(|_| self.is_measured(image)),
            capacity: sum(|space| space.capacity, padding),
            max: sum(|space| space.max, padding),
        }
    }
}
