"""The model on the published sweep of an FP32 GEMM, and on the loops and counters that came with it."""
import math
import statistics

from .modelling import DATA, PROFILE, Case, Row, modelled, percentile, rows_of

FITTED_SHAPES = ("B1", "B2", "S1", "S3", "S5")
HELD_OUT_SHAPES = ("B4", "B5", "S2", "S4")  # B3 is in neither, since it flips between two speeds on the board
MOST_MEDIAN_ERROR, MOST_90TH_PERCENTILE, LEAST_COVERED = 0.10, 0.18, 0.80
ROWS = rows_of(DATA / "sgemm-tile-sweep.csv")


def call_of(row: Row) -> str:
    return "sweep " + " ".join(row[size] for size in ("threads", "m", "n", "k", "mr", "nr", "mc", "nc", "kc"))


def cases_of(rows: list[Row], profile: object = "k1") -> list[Case]:
    # Stray slow repeats move the mean of an 8-thread row by up to 20%, so its median repeat counts.
    return [Case(row, 2e-6 * math.prod(int(row[size]) for size in "mnk") / float(row["gflops_median_rep"] or row["gflops"]),
                 answer["total_ms"])
            for row, answer in zip(rows, modelled([call_of(row) for row in rows], profile))]


def ranks(values: list[float]) -> list[float]:
    return [sum(other < value for other in values) + values.count(value) / 2 for value in values]


def share_in_range(cases: list[Case]) -> float:
    """A range holds at least the profile's errors, so it is worked out only for the rows beyond those."""
    low, high = PROFILE["errors"]["validated"]
    beyond = [case for case in cases if not low <= case.ratio <= high]
    ranges = [answer["range_ms"] for answer in modelled([call_of(case.row) for case in beyond], "k1", "--range")]
    return 1 - sum(not least <= case.board_ms <= most for case, (least, most) in zip(beyond, ranges)) / len(cases)


def check() -> list[str]:
    cases, misses = cases_of(ROWS), []
    print("| shapes | threads | median error | 90th percentile | rank correlation | its best tile is behind by |")
    print("|---" * 6 + "|")
    for name, shapes in (("held out", HELD_OUT_SHAPES), ("fitted", FITTED_SHAPES), ("B3", ("B3",))):
        for threads in ("1", "8"):
            by_shape = [[case for case in cases if (case.row["shape"], case.row["threads"]) == (shape, threads)]
                        for shape in shapes]
            chosen = [case for tiles in by_shape for case in tiles]
            errors = [abs(case.error) for case in chosen]
            median, tail = statistics.median(errors), percentile(errors, 90)
            correlations = [statistics.correlation(ranks([case.model_ms for case in tiles]),
                                                   ranks([case.board_ms for case in tiles])) for tiles in by_shape]
            behind = [min(tiles, key=lambda case: case.model_ms).board_ms
                      / min(case.board_ms for case in tiles) - 1 for tiles in by_shape]
            print(f"| {name} | {threads} | {median:.1%} | {tail:.1%} | {min(correlations):.2f} to {max(correlations):.2f} | "
                  f"{min(behind):.0%} to {max(behind):.0%} |")
            if shapes == HELD_OUT_SHAPES and (median > MOST_MEDIAN_ERROR or tail > MOST_90TH_PERCENTILE):
                misses.append(f"on {threads} threads, the median error is {median:.1%} and the 90th percentile {tail:.1%}")
    share = share_in_range([case for case in cases if case.row["shape"] not in FITTED_SHAPES])
    print(f"\nThe range covers at least {share:.0%} of the rows that were not fitted, B3 included.")
    if share < LEAST_COVERED:
        misses.append(f"the range covers {share:.0%} of the rows that were not fitted")
    return misses


def sized(shape: str) -> Row:
    """The one-thread 16x15 row for a shape such as 64x384x384. One that the sweep lacks gets B1's blocks."""
    sizes = dict(zip("mnk", shape.split("x")))
    tile = [row for row in ROWS if (row["threads"], row["mr"], row["nr"]) == ("1", "16", "15")]
    return next((row for row in tile if sizes.items() <= row.items()), tile[0] | sizes)


def core_loops() -> None:
    """The code of these loops is not published, so their counts go through the rule in src/simulate/issue.cpp."""
    constant = {name: float(entry["value"]) for name, entry in PROFILE["model"].items()}
    print("\nInner loops, in cycles a pass. The model's figure depends on how early the scalar loads are issued.")
    for loop in rows_of(DATA / "core-loops.csv"):
        fixed = float(loop["products_and_alu_cycles"]) + float(loop["vector_load_cycles"]) + constant["loop_cycles"]
        late = float(loop["scalar_loads"]) * constant["scalar_load_cycles"]
        ours = " to ".join(dict.fromkeys(f"{fixed + share * late:.1f}" for share in (constant["early_load_share"], 1)))
        print(f"  {loop['loop']:46} measured {float(loop['measured_cycles']):.1f}, modelled {ours}")


def cache_counters() -> None:
    names = ("cycles", "l1d_miss", "l1d_prefetch_refill", "l2_load_access", "l2_load_miss")
    counted = rows_of(DATA / "cache-counters.csv")
    print("\nThe model's counts over a board's counters, for the 16x15 tile on one thread.")
    print(f"  {'shape':12} {'phase':8}" + "".join(f"{name:>21}" for name in names))
    for row, answer in zip(counted, modelled([call_of(sized(row["shape"])) for row in counted])):
        ratios = "".join(f"{answer[row['phase']][name] / float(row[name]):21.2f}" for name in names)
        print(f"  {row['shape']:12} {row['phase']:8}{ratios}  {row['note']}")


def counters() -> list[str]:
    core_loops()
    cache_counters()
    return []
