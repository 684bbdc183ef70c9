"""What the checks of model-accuracy share: the published tables, and the programs that model them."""
import csv
import json
import os
import re
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]
DATA = REPO / "benchmarks" / "k1"
PROFILE = json.loads((REPO / "configs" / "boards" / "k1.json").read_text())

Row = dict[str, str]


def output_of(*command: object, text: str | None = None) -> str:
    return subprocess.run([str(word) for word in command], input=text, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def rows_of(path: Path) -> list[Row]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def in_scripts(commands: str) -> str:
    return output_of("bash", "-euo", "pipefail", "-c", f'cd "$0" && source scripts/lib/build.sh && {commands}', REPO)


def build() -> None:
    in_scripts("scripts/install run && configure host && configure riscv64 && "
               "build host rvvgemm-tune accuracy-model && build riscv64 rvvgemm-tune sweep-gemm")


def configured(name: str) -> str:
    cache = (REPO / "build" / "riscv64" / "CMakeCache.txt").read_text()
    return str(re.findall(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[0])


def tool(*arguments: object) -> Any:
    return json.loads(output_of(REPO / "build" / "host" / "rvvgemm-tune", *arguments, "--simulate", "k1", "--json"))


def modelled(calls: list[str], profile: object = "k1", *options: str) -> list[Any]:
    """The answers of accuracy/main.cpp, on all cores."""
    sources = in_scripts("find_ggml_sources").strip() if any(call.startswith("ggml") for call in calls) else ""

    def model_part(part: list[str]) -> dict[str, Any]:
        lines = output_of(REPO / "build/host/accuracy-model", profile, REPO / "build/riscv64/sweep-gemm", sources, *options,
                          text="".join(call + "\n" for call in part))
        return dict(zip(part, map(json.loads, lines.splitlines())))

    jobs = len(os.sched_getaffinity(0))
    distinct = list(dict.fromkeys(calls))
    with ThreadPoolExecutor(jobs) as pool:
        parts = pool.map(model_part, [distinct[job::jobs] for job in range(jobs)])
    answers = {call: answer for part in parts for call, answer in part.items()}
    return [answers[call] for call in calls]


@dataclass
class Case:
    """A published row, its time, and the model's."""
    row: Row
    board_ms: float
    model_ms: float

    @property
    def ratio(self) -> float:
        return self.board_ms / self.model_ms

    @property
    def error(self) -> float:
        return 1 / self.ratio - 1


def percentile(values: list[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]
