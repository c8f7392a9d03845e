//! HotSpot's collectors, which its perfdata and its logs both name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collector {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    Shenandoah,
    Epsilon,
}

impl Collector {
    pub const ALL: [Self; 7] = [
        Self::Serial,
        Self::Parallel,
        Self::Cms,
        Self::G1,
        Self::Z,
        Self::Shenandoah,
        Self::Epsilon,
    ];

    /// The value of the `collector` label.
    pub const fn label(self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Parallel => "parallel",
            Self::Cms => "cms",
            Self::G1 => "g1",
            Self::Z => "zgc",
            Self::Shenandoah => "shenandoah",
            Self::Epsilon => "epsilon",
        }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|collector| collector.label() == label)
    }
}
