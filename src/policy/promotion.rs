//! What young collections keep: the bytes they promote and the bytes that stay in survivor space.

use super::{Origin, Settings};
use crate::event::{Pause, Promoted};
use crate::stats::PaddedAverage;

/// Sizes are in bytes, and averages are per young collection.
#[derive(Clone, Debug)]
pub struct Promotion {
    pub promoted: PaddedAverage,
    pub survived: PaddedAverage,
    /// `None` until the source has said, or shown, that it reports promotion.
    pub totals: Option<PromotionTotals>,
    /// Promotion is inferred from old occupancy, and can be off.
    pub estimated: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PromotionTotals {
    pub bytes: u64,
    pub samples: u64,
    /// Samples that were negative, mixed up with other work, or never seen.
    pub skipped: u64,
}

impl Promotion {
    pub(super) fn new(settings: &Settings) -> Self {
        let weight = settings.promotion_weight.unwrap_or(settings.size_weight);
        Self {
            promoted: PaddedAverage::new(weight, settings.promotion_padding),
            survived: PaddedAverage::new(settings.size_weight, settings.survivor_padding),
            totals: None,
            estimated: false,
        }
    }

    pub(super) fn expect(&mut self, estimated: bool) {
        self.totals.get_or_insert_default();
        self.estimated = estimated;
    }

    pub(super) fn skip(&mut self, collections: u64, origin: Origin) {
        if let Some(totals) = &mut self.totals {
            totals.skipped = totals.skipped.saturating_add(collections * origin.count());
        }
    }

    pub(super) fn add(&mut self, pause: &Pause, origin: Origin) {
        if let Some(bytes) = pause.survived {
            self.survived.add(bytes as f64);
        }
        match pause.promoted {
            Promoted::NotReported => {}
            Promoted::Ambiguous => {
                self.totals.get_or_insert_default();
                self.skip(1, origin);
            }
            Promoted::Bytes(bytes) => {
                self.promoted.add_no_zero_deviation(bytes as f64);
                let totals = self.totals.get_or_insert_default();
                totals.bytes = totals.bytes.saturating_add(bytes * origin.count());
                totals.samples += origin.count();
            }
        }
    }
}
