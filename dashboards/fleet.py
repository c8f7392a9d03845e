"""Which application to look at. It reads recorded series, so its cost does not grow with hosts."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from parts import Column, Scope, any_of, graph, page, stat, table

of = Scope('job=~"$job", application=~"$application"')
RUNTIMES = "application:tenured_runtimes:count"
RATIO = of("application:tenured_gc_pause_ratio:to_baseline")
WORST_COST = of("application:tenured_gc_paused_ratio:max5m")
P99 = of("application:tenured_gc_pause_seconds:p99_30m")
REGRESSED = of("application:tenured_regression_start_time_seconds:latched")


def worst(series: str, pick: str = "max") -> str:
    return f"{pick} by (job, application) ({series})"


def leaders(series: str) -> str:
    """The ten that peaked highest in the range shown. A plain topk would pick anew at each step."""
    return f"{series} and topk(10, max_over_time({series}[$__range] @ end()))"


def build() -> Dashboard:
    totals = [
        stat(
            "Applications",
            "Applications with a watched runtime.",
            "short",
            f"count({of(RUNTIMES)})",
        ),
        stat("Runtimes", "Watched processes.", "short", f"sum({of(RUNTIMES)})"),
        stat(
            "Regressed",
            "Applications whose pauses are in a regression now.",
            "short",
            f"count({worst(f'{REGRESSED} > 0')}) or vector(0)",
            red_from=1,
        ),
        stat(
            "Highest GC cost",
            "The largest share of the last 5 minutes that any runtime spent paused.",
            "percentunit",
            f"max({WORST_COST})",
            red_from=0.1,
        ),
    ]
    by_regression = table(
        "By regression",
        "The recent mean pause as a multiple of the application's own baseline.",
        [
            Column("Change", "suffix:x", f"max by (job, application, kind) ({RATIO})", 1.3),
            *(
                Column(title, "s", f"max by (job, application, kind) ({series})")
                for title, series in {
                    "Baseline": of("application:tenured_gc_pause_seconds:baseline"),
                    "Now": of("application:tenured_gc_pause_seconds:recent"),
                    "p99": P99,
                }.items()
            ),
        ],
    )
    headroom = of("application:tenured_promotion_headroom_ratio:min")
    exhaustion = of("application:tenured_forecast_heap_exhaustion_seconds:min")
    by_cost = table(
        "By cost",
        "Share of the last 5 minutes spent paused. Headroom is how many young collections the "
        "fullest old generation can still take.",
        [
            Column("Worst", "percentunit", worst(WORST_COST), 0.1),
            Column("Mean", "percentunit", worst(of("application:tenured_gc_paused_ratio:avg5m"))),
            Column("Runtimes", "short", worst(of(RUNTIMES))),
            Column("Headroom", "short", worst(headroom, "min")),
            Column("Heap full in", "s", worst(exhaustion, "min")),
        ],
    )
    trends = [
        graph(
            "Mean pause against baseline",
            "The ten largest. An alert needs at least 1.3.",
            "suffix:x",
            {"{{application}} {{kind}}": leaders(RATIO)},
            empty="A baseline takes half an hour",
        ),
        graph(
            "GC cost",
            "The ten costliest applications, each by its worst runtime.",
            "percentunit",
            {"{{application}}": leaders(WORST_COST)},
        ),
        graph(
            "99th percentile pause",
            "The ten longest, each over 30 minutes.",
            "s",
            {"{{application}} {{kind}}": leaders(P99)},
            empty="Needs 200 pauses in 30 minutes",
        ),
    ]
    return page(
        "Fleet",
        "Every application, ranked by pause regression and by the cost of garbage collection.",
        [any_of("job", RUNTIMES), any_of("application", f'{RUNTIMES}{{job=~"$job"}}')],
        {"Now": [totals, [by_regression, by_cost]], "Over time": [trends]},
    )
