"""Fits the profile's constants to the rows that may be fitted, and finds the errors that are left."""
import json
import math
import tempfile

from . import llama, sweep
from .modelling import DATA, PROFILE, percentile, rows_of

FITTED = [name for name, constant in PROFILE["model"].items() if "fitted" in constant]


def solve(matrix: list[list[float]]) -> list[float]:
    """Gauss-Jordan elimination. The last column is the right-hand side."""
    for pivot in range(len(matrix)):
        lead = [value / matrix[pivot][pivot] for value in matrix[pivot]]
        matrix = [lead if index == pivot else [value - row[pivot] * other for value, other in zip(row, lead)]
                  for index, row in enumerate(matrix)]
    return [row[-1] for row in matrix]


def fit() -> None:
    """Least squares on the logarithms of the times, by Gauss-Newton steps from the profile's values.

    A third of the sweep's tiles suffice. The three models together weigh as much as all of those.
    """
    rows = [row for row in sweep.ROWS if row["shape"] in sweep.FITTED_SHAPES]
    tiles = sorted({(row["mr"], row["nr"]) for row in rows})[::3]
    rows = [row for row in rows if (row["mr"], row["nr"]) in tiles]
    models = [row for row in rows_of(DATA / "engine-rates.csv") if llama.is_fitted(row)]
    weight = math.sqrt(len(rows) / len(models))
    values = {name: float(PROFILE["model"][name]["value"]) for name in FITTED}

    def residuals(given: dict[str, float]) -> list[float]:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(PROFILE | {"model": PROFILE["model"] | {name: {"value": given[name]} for name in given}}, file)
            file.flush()
            return ([math.log(case.ratio) for case in sweep.cases_of(rows, file.name)]
                    + [weight * math.log(case.ratio) for case in llama.engine_cases(models, file.name)])

    left = residuals(values)
    steps = {name: 0.2 * value + 0.01 for name, value in values.items()}
    slopes = [[(before - after) / step for before, after in zip(left, residuals(values | {name: values[name] + step}))]
              for name, step in steps.items()]
    for _ in range(2):
        moves = solve([[sum(a * b for a, b in zip(one, other)) for other in [*slopes, left]] for one in slopes])
        values = {name: max(0.0, round(value + move, 3)) for (name, value), move in zip(values.items(), moves)}
        left = residuals(values)
    ends = [round(math.exp(percentile(left[:len(rows)], percent)), 2) for percent in (5, 95)]
    print(json.dumps(values | {"validated": ends}, indent=2))
