#!/usr/bin/python3
"""schema_test.py TOOL: real reports of every kind fit docs/report.schema.json, and it names all their fields."""
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator

REPO = Path(__file__).resolve().parents[2]
TOOL = Path(sys.argv.pop(1)).resolve()
SCHEMA = json.loads((REPO / "docs/report.schema.json").read_text())
SMALL = "--m 1,4 --n 64 --k 64"


def parts_of(schema):
    """The schema, and all that it refers to or is made of."""
    yield schema
    if "$ref" in schema:
        yield from parts_of(SCHEMA["$defs"][schema["$ref"].split("/")[-1]])
    for part in schema.get("allOf", []):
        yield from parts_of(part)


def undescribed(value, schema, path=""):
    parts = list(parts_of(schema))
    named = {key: child for part in parts for key, child in part.get("properties", {}).items()}
    if isinstance(value, dict) and named:
        for key, child in value.items():
            yield from undescribed(child, named[key], f"{path}/{key}") if key in named else [f"{path}/{key}"]
    elif isinstance(value, list) and "items" in schema:
        for item in value:
            yield from undescribed(item, schema["items"], f"{path}[]")


class Schema(unittest.TestCase):
    validator = Draft202012Validator(SCHEMA)

    def check(self, report):
        self.validator.validate(report)
        self.assertEqual(set(undescribed(report, SCHEMA)), set())

    def test_is_a_schema(self):
        Draft202012Validator.check_schema(SCHEMA)

    def test_fits_what_the_commands_write(self):
        commands = [
            f"tune {SMALL} --dtype fp32,w4a8 --trials 3 --cache warm --shard 1/2 --output one.json",
            f"tune {SMALL} --dtype fp32,w4a8 --trials 3 --cache warm --shard 2/2 --output two.json",
            "merge one.json two.json",
            f"tune {SMALL} --space sglang --threads 1 --cache warm",
            f"bench {SMALL} --dtype fp32 --peer openblas --threads 1 --repeat 2",
            f"bench {SMALL} --threads 1 --repeat 1 --no-verify",
            f"sweep {SMALL} --vary kb=3,32 --cache warm --repeat 2 --kernel {REPO}/tests/userkernel/tiles/plain.cpp -D LMUL=4",
            "model --model tiny.json --tokens 4,2",
        ]
        if "riscv" not in subprocess.check_output(["uname", "-m"], text=True):
            commands.append("bench --m 1 --n 64 --k 64 --simulate k1 --explain")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "tiny.json").write_text(json.dumps({
                "model_type": "qwen2", "hidden_size": 32, "intermediate_size": 48, "vocab_size": 100,
                "num_hidden_layers": 2, "num_attention_heads": 2}))
            for command in commands:
                with self.subTest(command):
                    self.check(json.loads(subprocess.check_output([TOOL, *command.split(), "--json"], cwd=folder)))

    def test_fits_the_reports_in_the_repository(self):
        paths = [path for pattern in ("results/*.json", "results/gate/*.json", "tests/fixtures/released/*/*.json")
                 for path in REPO.glob(pattern) if path.name != "board.json"]
        self.assertGreater(len(paths), 3)
        for path in paths:
            with self.subTest(path):
                self.check(json.loads(path.read_text()))

    def test_refuses_a_damaged_report_but_not_a_new_field(self):
        text = (REPO / "tests/fixtures/released/1/report.json").read_text()
        for key, value, valid in [("samples_ns", [], False), ("m", "64", False), ("dtype", "Q4 0", False),
                                  ("baselines", {"default": {}}, False), ("from_the_future", 1, True)]:
            report = json.loads(text)
            report["results"][0][key] = value
            self.assertEqual(self.validator.is_valid(report), valid, key)


unittest.main()
