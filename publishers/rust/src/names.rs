//! Names that were declared during set-up, so that a record need only carry their numbers.
//!
//! Each means something only to the publisher that declared it. The default of each names nothing,
//! and is ignored wherever it is used.

use crate::segment::Id;

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub(crate) Id);

        impl $name {
            /// Its number, for a binding to another language to pass around.
            pub const fn to_raw(self) -> u16 {
                self.0
            }

            /// The reverse of [`Self::to_raw`]. The daemon ignores a number that is not one of these.
            pub const fn from_raw(raw: u16) -> Self {
                Self(raw)
            }
        }
    };
}

name! {
    /// A finer name for a kind of pause, from [`Publisher::step`](crate::Publisher::step).
    Step
}
name! {
    /// What set a pause off, from [`Publisher::cause`](crate::Publisher::cause).
    Cause
}
name! {
    /// A part of a pause, from [`Publisher::phase`](crate::Publisher::phase).
    Phase
}
name! {
    /// What a phase's workers count, from [`Publisher::work_item`](crate::Publisher::work_item).
    WorkItem
}
name! {
    /// Work beside the program, from
    /// [`Publisher::concurrent_phase`](crate::Publisher::concurrent_phase).
    ConcurrentPhase
}
