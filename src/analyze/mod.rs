//! Reports on a GC log that has already been written.
