#!/bin/sh
# Stands in for rustc on this workspace's own crates, and adds the counters that guide libFuzzer.
# The dependencies are left as a release builds them, so that they need no build of their own.
exec "$@" -Copt-level=2 -Cdebug-assertions -Coverflow-checks \
    -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table
