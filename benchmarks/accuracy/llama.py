"""The model on llama.cpp's own kernels, beside what others measured of them on a K1."""
import json
import math
import tempfile
from pathlib import Path

from .modelling import DATA, PROFILE, Case, Row, modelled, percentile, rows_of

FITTED_MODELS = ("qwen2.5-0.5b", "qwen2.5-1.5b", "mistral-7b-v0.3")
MOST_ERROR = 0.20
CYCLES_A_MS = PROFILE["model"]["cycles_per_ns"]["value"] * 1e6


def kernels_alone(rows: list[Row], peer: str, profile: object) -> list[float]:
    """In ms, without the quantising of X, which is what remains as N goes to 0."""
    def call(row: Row, n: int) -> str:
        # ggml repacks no weight whose channels are not whole sixteens, and then runs vec_dot.
        channels = n - 1 if row["kernel"] == "vec_dot" else n
        return f"{peer} 1 {row['m']} {channels} {row['k']} {row['weights']} {'warm' if row['cache'] == 'warm' else 'cold'}"

    times = [answer["total_ms"] for answer in modelled([call(row, n) for row in rows for n in (int(row["n"]), 16, 32)], profile)]
    return [whole - (2 * few - more) for whole, few, more in zip(times[::3], times[1::3], times[2::3])]


def matrix_cases(profile: object = "k1") -> list[Case]:
    rows = [row | {"weights": "q4_1" if "zero points" in row["kernel"] else "q4_0", "cache": "warm"}
            for row in rows_of(DATA / "q4_0-matrix-cycles.csv")]
    return [Case(row, float(row["ms"]), ms) for row, ms in zip(rows, kernels_alone(rows, "ggml-ime", profile))]


def rvv_cases() -> list[Case]:
    rows = rows_of(DATA / "quantised-kernel-rates.csv")
    return [Case(row, float(row["microseconds"]) / 1e3, ms) for row, ms in zip(rows, kernels_alone(rows, "ggml", "k1"))]


def dtype_of(layer: dict[str, object], row: Row) -> object:
    """Published files are mostly from an older llama-quantize, which differs in this alone."""
    return "q5_k" if row["file_type"] == "Q4_K_M" and str(layer["name"]).startswith("qkv") else layer["dtype"]


def engine_cases(rows: list[Row], profile: object = "k1") -> list[Case]:
    """A row's time is that of its prompt, or of one generated token."""
    configs = {config["model"]: config for config in rows_of(DATA / "models.csv")}
    tokens = [(int(row["test"][2:]), 0) if row["test"].startswith("pp") else (0, int(row["test"][2:])) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        for name, config in configs.items():
            typed = {key: int(text) if text.isdigit() else text for key, text in config.items()}
            Path(folder, name + ".json").write_text(json.dumps(typed))
        models = modelled([f"model {row['threads']} {folder}/{row['model']}.json {prompt} {generated} {row['file_type']}"
                           for row, (prompt, generated) in zip(rows, tokens)], profile)
    products = [[(f"{'ggml' if row['kernels'] == 'rvv' else 'ggml-ime'} {row['threads']} "
                  f"{1 if layer['name'] == 'lm_head' else max(prompt, 1)} {layer['n']} {layer['k']} {dtype_of(layer, row)} cold",
                  layer["calls"]) for layer in model["layers"]]
                for row, model, (prompt, _) in zip(rows, models, tokens)]
    answers = iter(modelled([call for calls in products for call, _ in calls], profile))
    return [Case(row, 1e3 * max(prompt, 1) / float(row["tokens_per_s"]),
                 model["rest_ms"] + sum(count * next(answers)["total_ms"] for _, count in calls))
            for row, model, calls, (prompt, _) in zip(rows, models, products, tokens)]


def is_target(row: Row) -> bool:
    return (row["file_type"], row["kernels"], row["test"]) == ("Q4_0", "rvv", "pp128")


def is_fitted(row: Row) -> bool:
    return is_target(row) and row["model"] in FITTED_MODELS


def print_kernels(title: str, cases: list[Case]) -> None:
    print(f"\n{title}, in MAC/cycle on one core.")
    print(f"  {'weights':8}{'M':>5}{'N':>6}{'K':>6}  {'kernel':20}  board  model  error of the time")
    for case in cases:
        row = case.row
        macs = math.prod(int(row[size]) for size in "mnk") / CYCLES_A_MS
        print(f"  {row['weights']:8}{row['m']:>5}{row['n']:>6}{row['k']:>6}  {row['kernel'].split(' with')[0]:20}"
              f"{macs / case.board_ms:7.2f}{macs / case.model_ms:7.2f}  {case.error:+6.1%}")


def print_engine(title: str, cases: list[Case]) -> None:
    print(f"\n{title}, in tokens a second.\n  {'model':23}{'file':8}{'test':7}  board   model  error of the rate")
    for case in cases:
        row, rate = case.row, float(case.row["tokens_per_s"])
        print(f"  {row['model']:23}{row['file_type']:8}{row['test']:7}{rate:7.2f} {rate * case.ratio:7.2f}"
              f"  {case.ratio - 1:+6.1%}{'  fitted' if is_fitted(row) else ''}")


def check() -> list[str]:
    """Prints all the checks, and gives the targets that are missed, by the error of the time or of the rate."""
    matrix, rvv = matrix_cases(), rvv_cases()
    print_kernels("llama.cpp's matrix kernel", matrix)
    print_kernels("Its RVV kernels", rvv)
    engine = engine_cases(rows_of(DATA / "engine-rates.csv"))
    targets = [case for case in engine if is_target(case.row)]
    others = [case for case in engine if case not in targets]
    groups = {"Q4_0 prefill, fitted": [case for case in targets if is_fitted(case.row)],
              "Q4_0 prefill, not fitted": [case for case in targets if not is_fitted(case.row)],
              **{title: [case for case in others if (case.row["kernels"], case.row["test"][:2]) == wanted]
                 for title, wanted in (("other prefill", ("rvv", "pp")), ("decode", ("rvv", "tg")))},
              "the build for the matrix unit": [case for case in others if case.row["kernels"] == "ime"]}
    for title, cases in groups.items():
        print_engine(f"The whole engine, {title}", cases)
    print("\n| llama.cpp | published rates | error of the modelled rate |\n|---|---|---|")
    for title, cases in (groups | {"its matrix kernel on one core": matrix, "its RVV kernels on one core": rvv}).items():
        errors = [case.ratio - 1 for case in cases]
        print(f"| {title} | {len(errors)} | {min(errors):+.0%} to {max(errors):+.0%} |")
    ratios = [case.ratio for case in matrix + rvv + engine]
    print(f"\nIn nine of ten of these rows, a board takes {percentile(ratios, 5):.2f} to {percentile(ratios, 95):.2f} times the"
          " model's time. Those are the profile's errors.others.")
    return [f"{case.row.get('model') or 'x'.join(case.row[size] for size in 'mnk')} takes {case.error:+.0%} of the board's time"
            for case in targets + [case for case in matrix if case.row["weights"] == "q4_0"]
            if max(abs(case.error), abs(case.ratio - 1)) > MOST_ERROR]
