//! Pure maths: numbers in, numbers out. Knows nothing of collectors, clocks or files.
//!
//! Samples must be finite and not negative. An estimator with no sample gives `None`, never zero.

mod average;
mod buckets;
mod distribution;
mod window;

pub use average::{Average, PaddedAverage};
pub use buckets::Buckets;
pub use distribution::{Distribution, Percentiles};
pub use window::Window;
