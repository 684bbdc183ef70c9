"""Fits the profile's constants to the rows that may be fitted, and finds the errors that are left."""
import json
import math
import tempfile

from . import llama, sweep
from .modelling import DATA, PROFILE, percentile, rows_of

DAMPING = 1
FITTED = [name for name, constant in PROFILE["model"].items() if "fitted" in constant]


def solve(matrix: list[list[float]]) -> list[float]:
    """Gauss-Jordan elimination. The last column is the right-hand side."""
    for pivot in range(len(matrix)):
        lead = [value / matrix[pivot][pivot] for value in matrix[pivot]]
        matrix = [lead if index == pivot else [value - row[pivot] * other for value, other in zip(row, lead)]
                  for index, row in enumerate(matrix)]
    return [row[-1] for row in matrix]


def stepped(values: dict[str, float], slopes: dict[str, list[float]], left: list[float]) -> dict[str, float]:
    """The damping holds constants that the rows can hardly tell apart, such as the costs of a scalar load and of a loop."""
    moves = solve([[sum(a * b for a, b in zip(one, other)) * (1 + DAMPING * (one is other)) for other in [*slopes.values(), left]]
                   for one in slopes.values()])
    moved = {name: round(values[name] + move, 3) for name, move in zip(slopes, moves)}
    lowest = min(moved, key=lambda name: moved[name])
    if moved[lowest] >= 0:
        return values | moved
    return stepped(values | {lowest: 0}, {name: slope for name, slope in slopes.items() if name != lowest},
                   [rest + slope * values[lowest] for rest, slope in zip(left, slopes[lowest])])


def fit() -> None:
    """Least squares on the logarithms of the times, by Gauss-Newton steps from the profile's values.

    A third of the sweep's tiles suffice. A model weighs as much as four rows, and a constant that reaches 0 stays there.
    """
    rows = [row for row in sweep.ROWS if row["shape"] in sweep.FITTED_SHAPES]
    tiles = sorted({(row["mr"], row["nr"]) for row in rows})[::3]
    rows = [row for row in rows if (row["mr"], row["nr"]) in tiles]
    models = [row for row in rows_of(DATA / "engine-rates.csv") if llama.is_fitted(row)]
    values = {name: float(PROFILE["model"][name]["value"]) for name in FITTED}

    def residuals(given: dict[str, float]) -> list[float]:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(PROFILE | {"model": PROFILE["model"] | {name: {"value": given[name]} for name in given}}, file)
            file.flush()
            return ([math.log(case.ratio) for case in sweep.cases_of(rows, file.name)]
                    + [2 * math.log(case.ratio) for case in llama.engine_cases(models, file.name)])

    left = residuals(values)
    steps = {name: 0.3 * value or 1 for name, value in values.items()}
    slopes = {name: [(before - after) / step for before, after in zip(left, residuals(values | {name: values[name] + step}))]
              for name, step in steps.items()}
    for _ in range(2):
        values = stepped(values, slopes, left)
        left = residuals(values)
    ends = [round(math.exp(percentile(left[:len(rows)], percent)), 2) for percent in (5, 95)]
    print(json.dumps(values | {"validated": ends}, indent=2))
