#!/usr/bin/python3
"""The folders of src/ depend one way, only formats and back ends ask which format a weight has, and few files know the K1."""
import re
import unittest
from pathlib import Path

SRC = Path(__file__).resolve().parents[2] / "src"

# A folder may include its own files and those of the levels before it. The folders of a level are
# independent of each other.
LEVELS = [
    ["kernels/include"], ["kernels/cpu"], ["kernels/formats"], ["kernels/backend"],
    ["kernels/rvv", "kernels/portable"], ["kernels/ime"], ["kernels/ime2"],
    ["kernels/driver"], ["kernels/api", "kernels/sglang"],
    ["input", "replay", "emulate"], ["trace", "checkpoint"], ["models"], ["workload"], ["machine"], ["measure"], ["result"],
    ["simulate", "tuner", "forward"], ["userkernel", "report"],
    ["compare", "export", "llama"], ["output"], ["run"], ["cli"],
]
LEVEL = {folder: place for place, folders in enumerate(LEVELS) for folder in folders}
BACK_ENDS = ("kernels/rvv", "kernels/portable", "kernels/ime", "kernels/ime2")
QUESTION = re.compile(r"(==|!=|case) RVVGEMM_(FP32|BF16|FP16|W8A8|W4A8|W4A8_ZP|I?Q\d_\w+)\b")

# All other code asks for classes of cores.
OF_THE_K1 = re.compile(r"\bk1\b|matrix.unit|\bime2?(\b|_)|vmadot|METHOD_MATRIX|matrix_(cores|macs)", re.IGNORECASE)
HOMES_OF_THE_K1 = ("kernels/cpu", "kernels/ime", "kernels/ime2", "emulate")
KNOW_THE_K1 = {
    "src/kernels/include/rvvgemm.h", "src/kernels/include/rvvgemm/block_tile.h", "src/kernels/api/api.cpp",  # its public names
    "src/kernels/driver/backends.cpp", "src/kernels/driver/default_config.cpp",  # its rows, and when they pay
    "src/machine/board.cpp", "src/machine/units.cpp", "src/cli/info.cpp",  # profiles, reports and `info`
    "integrations/adapter/choice.cpp",
}


def folder_of(path):
    parts = path.relative_to(SRC).parts
    return "/".join(parts[:2]) if parts[0] == "kernels" else parts[0]


def faults_of(path, text):
    own = folder_of(path)
    for name in re.findall(r'#include "(.*)"', text):
        found = [root / name for root in (SRC, SRC / "kernels", SRC / "kernels/include") if (root / name).exists()]
        other = folder_of(found[0]) if found else own  # else it is generated
        if other != own and LEVEL[other] >= LEVEL[own]:
            yield f"{own} may not include {name}"
        elif own in BACK_ENDS and other != "kernels/portable" and other in BACK_ENDS:
            continue  # the matrix units work on vector registers, and the second is like the first
        elif other != own and other in BACK_ENDS and path != SRC / "kernels/driver/backends.cpp":
            yield f"only the list of back ends may include {name}"
    if own not in (*BACK_ENDS, "kernels/formats") and QUESTION.search(text):
        yield f"{own} asks which format it has; read the format's description"


class Structure(unittest.TestCase):
    def test_every_source_keeps_the_rules(self):
        paths = [path for path in SRC.rglob("*") if path.suffix in (".h", ".cpp")]
        self.assertEqual({folder_of(path) for path in paths}, LEVEL.keys())
        self.assertEqual([f"{path}: {fault}" for path in paths for fault in faults_of(path, path.read_text())], [])

    def test_nine_files_outside_its_homes_know_the_k1(self):
        paths = [path for path in (*SRC.rglob("*"), *SRC.with_name("integrations").rglob("*"))
                 if path.suffix in (".h", ".cpp", ".py") and not any(path.is_relative_to(SRC / home) for home in HOMES_OF_THE_K1)]
        self.assertEqual({str(path.relative_to(SRC.parent)) for path in paths if OF_THE_K1.search(path.read_text())}, KNOW_THE_K1)

    def test_each_rule_can_fail(self):
        for name, text in [("kernels/formats/a.h", '#include "driver/plan.h"'),
                           ("kernels/rvv/a.h", '#include "portable/tiles.h"'),
                           ("kernels/driver/a.h", '#include "rvv/loops.h"'),
                           ("kernels/api/a.h", '#include "input/json.h"'),
                           ("tuner/a.h", '#include "report/report.h"'),
                           ("tuner/a.h", "dtype == RVVGEMM_W4A8"),
                           ("kernels/driver/a.h", "case RVVGEMM_Q4_K")]:
            self.assertEqual(len(list(faults_of(SRC / name, text))), 1, text)


unittest.main()
