"""One application, in the order of an investigation."""

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery, Dashboard

from parts import (
    DATASOURCE,
    Column,
    Line,
    Scope,
    any_of,
    banded,
    graph,
    heatmap,
    logarithmic,
    one_of,
    page,
    stacked,
    table,
)

whole = Scope('job=~"$job", application="$application"')
of = Scope(f'{whole.matchers}, instance=~"$instance"')
KIND = 'kind=~"$kind"'
PROCESS = "{{instance}} {{pid}}"
NEEDS_LOG = "Needs a GC log or a publisher"
NEEDS_PHASES = "Needs -Xlog:gc*,gc+phases=debug or a publisher"


def pauses() -> list[Line]:
    buckets = f"sum by (le) ({of.increase('tenured_gc_pause_seconds_bucket', KIND)})"
    frequency = of.rate("tenured_gc_pause_seconds_count", KIND)
    longest = of("tenured_gc_pause_window_seconds", KIND, 'percentile="100"')
    return [
        [
            heatmap(
                "Pause lengths",
                "Pauses in each band of length. A band that moves at a restart is a regression.",
                "s",
                buckets,
            ),
            graph(
                "Percentiles",
                "Over all selected runtimes. The longest is that of the last 5 minutes.",
                "s",
                {
                    **{f"p{p}": f"histogram_quantile({p / 100}, {buckets})" for p in (50, 90, 99)},
                    "longest": f"max({longest})",
                },
            ),
        ],
        [
            graph(
                "Mean against baseline",
                "What TenuredPauseRegression compares, over all instances.",
                "s",
                {
                    f"{{{{kind}}}} {name}": whole(
                        f"application:tenured_gc_pause_seconds:{name}", KIND
                    )
                    for name in ("recent", "baseline")
                },
                empty="Needs 20 pauses after a runtime's first 5 minutes",
            ),
            graph(
                "Time paused",
                "The ten worst runtimes. If one stands apart, suspect its host and not the code.",
                "percentunit",
                {
                    PROCESS: "topk(10, sum by (instance, pid) "
                    f"({of.rate('tenured_gc_pause_seconds_sum', KIND)}))"
                },
            ),
            graph(
                "Pauses a minute",
                "For the average runtime.",
                "opm",
                {"{{kind}}": f"60 * avg by (kind) ({frequency})"},
            ),
        ],
    ]


def phases() -> list[Line]:
    def total(labels: str, counter: str) -> str:
        return f"sum by ({labels}) ({of.rate(f'tenured_gc_{counter}_total', KIND)})"

    incidents = of.rate("tenured_gc_incidents_total")
    time = total("kind, phase", "phase_seconds")
    return [
        [
            stacked(
                graph(
                    "Phases of the mean pause",
                    "A kind's phases add up to its mean pause. Look for the layer that thickens.",
                    "s",
                    {
                        "{{kind}} {{phase}}": f"{time} / on (kind) group_left () "
                        f"({total('kind', 'phase_pauses')} > 0)"
                    },
                    empty=NEEDS_PHASES,
                )
            ),
            graph(
                "Worker imbalance",
                "The slowest worker's time over the workers' mean. Well above 1, the work does "
                "not divide, or the workers are short of CPU.",
                "suffix:x",
                {
                    "{{kind}} {{phase}}": f"{total('kind, phase', 'phase_slowest_worker_seconds')}"
                    f" / ({time} > 0)"
                },
                empty=NEEDS_PHASES,
            ),
        ],
        [
            graph(
                "Mean pause by step",
                "Whether one step grew, such as mixed or remark, or all did.",
                "s",
                {
                    "{{kind}} {{step}}": f"{total('kind, step', 'step_seconds')}"
                    f" / ({total('kind, step', 'step_pauses')} > 0)"
                },
                empty=NEEDS_LOG,
            ),
            graph(
                "Causes",
                "What set the pauses off, over all selected runtimes.",
                "opm",
                {"{{kind}} {{cause}}": f"60 * {total('kind, cause', 'cause_pauses')}"},
            ),
            graph(
                "Incidents",
                "Failed evacuations and promotions, humongous allocations and stalls.",
                "opm",
                {"{{incident}}": f"60 * sum by (incident) ({incidents})"},
                empty=NEEDS_LOG,
            ),
        ],
    ]


def promotion() -> list[Line]:
    against_headroom = graph(
        "Promotion against headroom",
        "Bytes promoted by a young collection, shaded up to the padded average, and the room left "
        "in the fullest old generation. Where they meet, a full collection follows.",
        "bytes",
        {
            "average": f"max({of('tenured_promotion_avg_bytes')})",
            "padded": f"max({of('tenured_promotion_padded_avg_bytes')})",
            "headroom": f"min({of('tenured_old_headroom_bytes')})",
        },
    )
    heap = {"used": "heap_used", "live": "old_live", "limit": "heap_max"}
    return [
        [
            logarithmic(banded(against_headroom, "average", "padded")),
            graph(
                "Heap",
                "The largest of each. Live data is what the latest old collection left.",
                "bytes",
                {name: f"max({of(f'tenured_{metric}_bytes')})" for name, metric in heap.items()},
            ),
        ],
        [
            graph(
                "Allocation and promotion",
                "For the average runtime. Allocation makes pauses frequent; survival, long.",
                "Bps",
                {
                    name: f"avg({of.rate(f'tenured_{name}_bytes_total')})"
                    for name in ("allocated", "promoted")
                },
            ),
            graph(
                "Survivors",
                "Bytes that a young collection copies and keeps young.",
                "bytes",
                {"survived": f"avg({of('tenured_survived_avg_bytes')})"},
            ),
            graph(
                "Tenuring threshold",
                "It falls when survivors overflow their space, and objects are promoted early.",
                "short",
                {"lowest": f"min({of('tenured_tenuring_threshold')})"},
            ),
        ],
    ]


def marking() -> list[Line]:
    concurrent = of.rate("tenured_gc_concurrent_phase_seconds_total")
    needs_remsets = "Needs a G1 log with remembered-set summaries, or a publisher"
    return [
        [
            graph(
                "Marking time",
                "From the start of marking to the first mixed pause, less the pauses between.",
                "s",
                {
                    "latest": f"max({of('tenured_gc_marking_seconds')})",
                    "predicted": f"max({of('tenured_gc_marking_predicted_seconds')})",
                },
                empty=NEEDS_LOG,
            ),
            graph(
                "When marking must start",
                "Marking that starts above the threshold may not end before the heap is full.",
                "bytes",
                {
                    "old generation": f"max({of('tenured_old_used_bytes')})",
                    "threshold": f"min({of('tenured_gc_marking_threshold_bytes')})",
                },
            ),
            graph(
                "Concurrent work",
                "Share of time that each concurrent phase runs, in the average runtime.",
                "percentunit",
                {"{{phase}}": f"avg by (phase) ({concurrent})"},
                empty=NEEDS_LOG,
            ),
        ],
        [
            graph(
                "Cards refined",
                "Cards that mutators refine are taken out of the application's own time.",
                "ops",
                {"{{thread}}": f"avg by (thread) ({of.rate('tenured_remset_cards_total')})"},
                empty=needs_remsets,
            ),
            graph(
                "Remembered-set size",
                "It grows with the references between regions, and so does the time to scan them.",
                "bytes",
                {"largest": f"max({of('tenured_remset_size_bytes')})"},
                empty=needs_remsets,
            ),
        ],
    ]


def forecasts() -> list[Line]:
    def soonest(metric: str) -> dict[str, str]:
        return {"{{bound}}": f"min by (bound) ({of(f'tenured_forecast_{metric}_seconds')})"}

    next_pause = f"max by (kind, bound) ({of('tenured_forecast_pause_seconds', KIND)})"
    return [
        [
            graph(
                "Next pause",
                "The longest that any selected runtime expects.",
                "s",
                {"{{kind}} {{bound}}": next_pause},
            ),
            graph(
                "Until the old generation is full",
                "A saw-tooth is normal: an old collection empties it again.",
                "s",
                soonest("old_full"),
                empty="It is not growing",
            ),
            graph(
                "Until live data fills the heap",
                "Shown only while live data rises steadily, as with a leak.",
                "s",
                soonest("heap_exhaustion"),
                empty="No leak in sight",
            ),
        ]
    ]


def runtimes() -> list[Line]:
    age = f"time() - max by (job, instance, pid) ({of('tenured_runtime_start_time_seconds')})"
    described = (
        f"max by (instance, pid, runtime, version, collector) ({of('tenured_runtime_info')}"
        f" * on (job, instance, pid) group_left () ({age}))"
    )
    description = "What is running, to spot a changed version or collector."
    return [[table("Runtimes", description, [Column("Age", "s", described)])]]


def build() -> Dashboard:
    restarts = (
        AnnotationQuery()
        .name("Restarts")
        .datasource(DATASOURCE)
        .enable(True)
        .icon_color("purple")
        .expr(f"1000 * {of('tenured_runtime_start_time_seconds')}")
        .use_value_for_time(True)
        .title_format(f"Started: {PROCESS}")
    )
    return page(
        "Application",
        "Did pauses get worse, in which phase, and is a full collection coming?",
        [
            any_of("job", "application:tenured_runtimes:count"),
            one_of("application", 'application:tenured_runtimes:count{job=~"$job"}'),
            any_of("instance", whole("tenured_runtime_info")),
            any_of("kind", of("tenured_gc_pause_seconds_count")),
        ],
        {
            "Did pauses get worse?": pauses(),
            "In which phase?": phases(),
            "Is more surviving?": promotion(),
            "Does marking keep up?": marking(),
            "What is coming?": forecasts(),
            "What is running?": runtimes(),
        },
    ).annotation(restarts)
