//! Recorded perfdata.
