#!/usr/bin/python3
"""manual_test.py PROGRAM: the manual agrees with --help, with the schema and with itself."""
import functools
import json
import re
import runpy
import subprocess
import sys
import unittest
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
PROGRAM = sys.argv.pop()
MANUAL = [REPO / "README.md", *REPO.glob("docs/**/*.md")]
SCHEMA = json.loads((REPO / "docs/report.schema.json").read_text())
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
OF_SCRIPTS = {"--native", "--emulate", "--all", "--engines", "--renew"}
OF_LLAMA_CPP = {"--no-repack", "--cpu-mask", "--cpu-strict"}


@functools.cache
def help_of(*command):
    return subprocess.run([PROGRAM, *command, "--help"], capture_output=True, text=True, check=True).stdout


def commands():
    return re.findall(r"^  ([a-z][a-z-]+)  ", help_of(), re.M)


def words_after(option, command):
    return set(re.findall(r"[\w.]+\w", help_of(command).split(f"  {option} ")[1].split("\n  -")[0]))


def first_cells(page, header):
    """The words in backticks in the first column of that table."""
    table = (REPO / "docs" / page).read_text().split(f"\n| {header} |")[1].split("\n\n")[0]
    return {word for cell in re.findall(r"^\|([^|]*)", table, re.M) for word in re.findall(r"`([^`]+)`", cell)}


def properties_called(name, node=SCHEMA):
    if isinstance(node, dict) and name in node.get("properties", {}):
        yield node["properties"][name]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from properties_called(name, child)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_every_link_has_its_file_and_heading(self):
        broken = []
        others = (page for folder in ("src", "benchmarks", "results") for page in (REPO / folder).rglob("README.md"))
        for page in [*MANUAL, REPO / "CHANGELOG.md", *others]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.append(f"{page}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_it_lists_the_commands_that_help_does(self):
        self.assertEqual(first_cells("commands.md", "command"), set(commands()))

    def test_each_command_that_it_shows_has_those_options(self):
        shown = [line for page in MANUAL
                 for line in re.findall(r"(?:rvvgemm-tune|scripts/run|scripts/on-boards \w+) ([a-z-][^`\n]*)", page.read_text())]
        self.assertGreater(len(shown), 40)
        for line in shown:
            if options := set(OPTION.findall(line)) - OF_SCRIPTS:
                command = "tune" if line.startswith("-") else line.split()[0]
                self.assertLessEqual(options, set(OPTION.findall(help_of(command))), line)

    def test_each_option_that_it_names_exists(self):
        known = {option for command in commands() for option in OPTION.findall(help_of(command))} | OF_SCRIPTS | OF_LLAMA_CPP
        for page in MANUAL:
            named = {option for code in re.findall(r"`(--[^`\n]*)`", page.read_text()) for option in OPTION.findall(code)}
            self.assertLessEqual(named, known, page)

    def test_its_parameters_and_methods_are_those_of_the_schema_and_of_tune(self):
        parameters = first_cells("kernels.md", "parameter")
        self.assertEqual(parameters, set(SCHEMA["$defs"]["config"]["properties"]))
        self.assertLessEqual({"--" + name.replace("_", "-") for name in parameters}, set(OPTION.findall(help_of("tune"))))
        methods = words_after("--method", "tune") - {"LIST", "Values", "of", "method"}
        self.assertEqual(first_cells("kernels.md", "method"), methods)

    def test_its_engines_exports_and_classes_are_those_of_help_and_of_the_schema(self):
        engines = first_cells("models.md", "engine")
        self.assertEqual(engines, set(next(properties_called("engine"))["enum"]))
        self.assertLessEqual(engines, words_after("--engine", "model"))
        self.assertLessEqual(first_cells("reports.md", "`--format`"), words_after("--format", "export"))
        self.assertLessEqual(set(next(properties_called("core_class"))["enum"]), words_after("--cores", "tune"))

    def test_the_script_has_written_all_figures(self):
        evidence = runpy.run_path(REPO / "scripts/evidence")
        blocks = [block for page in MANUAL for block in evidence["BLOCK"].finditer(page.read_text())]
        self.assertEqual({block[1] for block in blocks}, set(evidence["ALL"]))
        for block in blocks:
            figures = evidence["ALL"][block[1]]
            self.assertRegex(block[0], r"\d")
            self.assertTrue(not figures.how or f"`{figures.command}`" in block[0], f"renew {block[1]}")


unittest.main()
