//! Tells from indentation which row of G1's report a work item belongs to.

const INDENT_MAX: usize = 16;

/// The rows that the next one may be under, by their indentation.
#[derive(Default)]
pub struct Parents {
    /// A bit for each indentation that has such a row.
    open: u32,
    /// Each row's place among the phases, if it is one.
    places: [Option<u8>; INDENT_MAX + 1],
}

impl Parents {
    /// A row closes all those that are indented at least as far as it is.
    #[inline]
    pub fn close(&mut self, indent: usize) {
        self.open &= (1 << indent.min(INDENT_MAX + 1)) - 1;
    }

    #[inline]
    pub fn open(&mut self, indent: usize, place: Option<usize>) {
        if let Some(slot) = self.places.get_mut(indent) {
            *slot = place.and_then(|place| place.try_into().ok());
            self.open |= 1 << indent;
        }
    }

    /// The place of the phase that the next row is directly under.
    #[inline]
    pub fn innermost(&self) -> Option<usize> {
        self.places[self.open.checked_ilog2()? as usize].map(usize::from)
    }
}
