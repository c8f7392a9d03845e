//! Publishes a collector to tenured.
