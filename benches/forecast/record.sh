#!/usr/bin/env bash
# Records runs for the forecast benchmark: record.sh DIRECTORY FIRST_SEED ROUNDS
#
# In a round, each shape of Load.java runs once on each collector. Runs overlap, but start some
# seconds apart, so that few are in their last, busy minute together. That takes 6 GB, and 8 minutes
# plus 6 a round. A run is its GC log, named SHAPE.COLLECTOR.HEAP.YOUNG.ENDING.SEED.log.gz.
set -euo pipefail

directory=$1
seed=$2
rounds=$3
jdks=${TENURED_TOOLS_DIR:-$HOME/.cache/tenured}
shapes=(steady sawtooth bursts step warmup steady-leak sawtooth-leak bursts-leak step-leak)
collectors=(Serial-21 Parallel-21 ConcMarkSweep-11 G1-21 Z-25)

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$directory"
"$jdks/jdk11/lib/jvm/bin/javac" -d "$work" "$(dirname "$0")/Load.java"

record() {
  local shape=$1 collector=$2 seed=$3 ending=healthy
  local heap=$((56 + seed % 4 * 8))
  local young=$((heap / (6 + seed % 7)))
  local log=$work/$seed.log young_option=("-Xmn${young}m")
  # ZGC sizes its generations itself, and needs more room for its 2 MiB pages.
  if [[ $collector == Z-* ]]; then heap=$((heap + 48)) young=0 young_option=(); fi
  "$jdks/jdk${collector#*-}/lib/jvm/bin/java" "-XX:+Use${collector%-*}GC" \
    "-Xms${heap}m" "-Xmx${heap}m" "${young_option[@]}" -XX:ParallelGCThreads=1 \
    -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+ExitOnOutOfMemoryError \
    "-Xlog:gc,gc+start,gc+heap,gc+phases:file=$log:uptime,tags:filecount=0" \
    -cp "$work" Load "$shape" "$seed" "$heap" >"$log.out" 2>&1 || true
  if grep -q OutOfMemoryError "$log.out"; then ending=exhausted; fi
  # Of the phases and the heap's details, only pauses and the generations' sizes are needed.
  grep -E '\[gc *\]|Pause |(New|Gen|Tenured|CMS|regions): ' "$log" |
    gzip -9n >"$directory/$shape.$collector.$heap.$young.$ending.$seed.log.gz"
}

for ((round = 0; round < rounds; round++)); do
  for collector in "${collectors[@]}"; do
    for shape in "${shapes[@]}"; do
      record "$shape" "$collector" "$seed" &
      seed=$((seed + 1))
      sleep 8
    done
  done
done
wait
