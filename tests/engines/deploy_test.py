"""--peer ggml and deploy, with Debian's llama.cpp on this machine."""
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from engines import ADAPTER, BUILD, REPO, WORK, gguf_model, profile, run, tune
from llama_checks import logits
from seeded_models import QWEN3_MOE, seeded_model

SMALL = "--m", "1,9", "--n", 96, "--k", 256, "--repeat", 3, "--cache", "warm"


def tool(*words, **environment):
    return subprocess.run(["rvvgemm-tune", *map(str, words)], env={**os.environ, **environment}, capture_output=True, text=True)


def check_schema(path):
    """With Debian's Python, which has jsonschema."""
    run("/usr/bin/python3", "-c",
        "import json, sys, jsonschema; jsonschema.validate(*(json.load(open(p)) for p in sys.argv[1:]))",
        path, REPO / "docs/report.schema.json")


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return f"{path.parent}:{os.environ['PATH']}"


class Peer(unittest.TestCase):
    def report(self, *words):
        out = run("rvvgemm-tune", *words, "--peer", "ggml", "--output", WORK / "peer.json").out
        self.assertIn("vs ggml", out)
        check_schema(WORK / "peer.json")
        return json.loads((WORK / "peer.json").read_text())

    def test_bench_times_each_format_in_turns_with_ours(self):
        results = self.report("bench", *SMALL, "--dtype", "fp32,fp16,bf16,q4_0,q4_1,q5_0,q5_1,q8_0,q2_k,q3_k,q4_k,q5_k,q6_k,"
                              "iq4_nl,iq4_xs,mxfp4")["results"]
        self.assertEqual([(one["baselines"]["ggml"]["kernel"].split("_cpu")[0].removesuffix("_amx"),
                           len(one["baselines"]["ggml"]["samples_ns"])) for one in results],
                         [("ggml_" + one["dtype"], 3) for one in results])

    def test_each_point_of_a_sweep_meets_ggml_on_its_own_threads(self):
        results = self.report("sweep", *SMALL, "--dtype", "q4_0", "--vary", "threads=1,2")["results"]
        self.assertEqual([one["baselines"]["ggml"]["config"]["threads"] for one in results], [1, 2, 1, 2])

    def test_a_model_gets_a_pass_of_ggmls(self):
        passes = self.report("model", "--model", gguf_model("Q4_0", blocks=2), "--tokens", "8,2")["passes"]
        self.assertEqual([one["config"] for one in passes], ["ggml", "default"])
        self.assertEqual({op["kernel"][:5] for op in passes[0]["decode"]["operators"]}, {"ggml_"})

    def test_experts_meet_ggmls_own_operation(self):
        results = self.report("bench", "--model", seeded_model(QWEN3_MOE, "Q4_K_M"), "--shape", "expert_up,expert_down",
                              "--m", "1,9", "--repeat", 3)["results"]
        self.assertEqual({(one["m"], one["routing"]["own_rows"], one["verified"]) for one in results if one["baselines"]["ggml"]},
                         {(m, own_rows, True) for m in (1, 9) for own_rows in (False, True)})

    def test_the_race_and_not_the_table_decides_what_is_taken(self):
        """The times are edited, so that the table's choice is turned round for both formats."""
        model = gguf_model("Q4_K_M", blocks=2)
        path = tune("raced", "--model", model, "--m", "1,16", "--trials", 1, "--peer", "ggml").with_suffix(".json")
        report = json.loads(path.read_text())
        for result in report["results"]:
            result["baselines"]["ggml"]["samples_ns"] = [10 ** 9 if result["layer"].startswith("down") else 1]
        path.write_text(json.dumps(report))
        run("rvvgemm-tune", "export", path, "--format", "tuning", "--output", WORK / "raced.tuning")
        for take, layers in ("", 1), ("all", 8):
            _, err = logits(model, **{**ADAPTER, "RVVGEMM_TAKE": take}, RVVGEMM_TUNING=str(WORK / "raced.tuning"),
                            RVVGEMM_PROFILE="1")
            ran = {row.layer for row in profile(err) if row.calls}
            self.assertEqual((len(ran), "ffn_down" in ran), (layers, True))


class Deploy(unittest.TestCase):
    def setUp(self):
        self.here = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.here / "it's $fast"
        self.model = gguf_model("Q8_0", blocks=2)
        self.words = ["deploy", "--model", self.model, "--output", self.folder, "--tokens", "16,4", "--budget", "3s"]

    def engine_where_ours_takes(self, factor):
        """A PATH whose llama-bench runs, and then reports fixed times, so that no verdict depends on the clock."""
        return script(self.here / "bin/llama-bench", f"""
            case $* in *json*) ;; *) exec {shutil.which('llama-bench')} "$@" ;; esac
            if [ -n "$GGML_BACKEND_PATH" ]; then ns={int(factor * 1000)}; else ns=1000; fi
            {shutil.which('llama-bench')} "$@" | sed "s/\\"avg_ns\\": [0-9]*/\\"avg_ns\\": $ns/" """)

    def deployment(self):
        return json.loads((self.folder / "report.json").read_text())["deployment"]

    def said_by_run(self, path, **environment):
        return run(self.folder / "run", "llama-completion", "-m", self.model, "-no-cnv", "-p", "a", "-n", 1,
                   PATH=path, **environment).err

    def test_the_tutorial_ends_with_text_and_a_table_to_paste(self):
        follow = runpy.run_path(REPO / "tests/docs/tutorial.py")["follow"]
        printed = follow("docs/tutorials/llama.md", MODEL=str(gguf_model("Q8_0")))
        print(*re.findall(r"^\|.*", printed, re.M), sep="\n", flush=True)
        self.assertRegex(printed, r"(?s)95% interval.*Paris.*\| decode, tokens/s \|")
        check_schema(REPO / "results/local/fast/report.json")

    def test_the_readmes_commands_end_with_text(self):
        follow = runpy.run_path(REPO / "tests/docs/tutorial.py")["follow"]
        printed = follow("README.md", "Make llama.cpp faster", MODEL=str(gguf_model("Q8_0")))
        self.assertRegex(printed, r"(?s)95% interval.*so run .*Paris")

    def test_an_interrupted_run_carries_on_and_then_run_serves_until_an_upgrade(self):
        path, race = self.engine_where_ours_takes(0.5), self.folder / ".rvvgemm-unfinished/race.json"
        with subprocess.Popen(["rvvgemm-tune", *map(str, self.words)], env={**os.environ, "PATH": path},
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as deploy:
            while deploy.poll() is None and not (race.exists() and json.loads(race.read_text())["ours"]["runs"]):
                time.sleep(0.01)
            deploy.send_signal(signal.SIGINT)
        self.assertEqual(deploy.returncode, 130)
        first_run = self.deployment()["ours"]["runs"][0]
        self.assertNotIn("rvvgemm", self.said_by_run(path))

        resumed = tool(*self.words, PATH=path, **ADAPTER)
        self.assertEqual(resumed.returncode, 0, resumed.stderr)
        self.assertNotIn("3/4", resumed.stderr)
        self.assertEqual(self.deployment()["ours"]["runs"][0], first_run)
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["deploy.tuning", "lib", "report.json", "run"])
        if " ours" not in (self.folder / "deploy.tuning").read_text():
            self.skipTest("ggml won every weight here")
        self.assertIn("back end takes the", self.said_by_run(path))
        self.assert_the_users_options_win(path)

        self.engine_where_ours_takes(0.6)
        said = self.said_by_run(path)
        self.assertIn("deploy again", said)
        self.assertNotIn("back end takes", said)

    def assert_the_users_options_win(self, path):
        """With the settings of a K1."""
        launcher = (self.folder / "run").read_text()
        for name, value in ("for_both", "-t 4 --cpu-mask 33"), ("for_any_threads", "--cpu-mask ff"):
            launcher = re.sub(f"^{name}=.*", f"{name}='{value}'", launcher, flags=re.M)
        (self.folder / "run").write_text(launcher)
        for program in "llama-server", "llama-quantize":
            script(self.here / "bin" / program, 'printf "%s|" "$@"')

        def passed(*command, **environment):
            return run(self.folder / "run", *command, PATH=path, **environment).out

        self.assertEqual(passed("llama-server", "-m", "a b"), "-t|4|--cpu-mask|33|-m|a b|")
        self.assertEqual(passed("llama-server", "--threads", 8), "--cpu-mask|ff|--threads|8|")
        self.assertEqual(passed("llama-server", LLAMA_ARG_THREADS="8"), "--cpu-mask|ff|")
        self.assertEqual(passed("llama-server", "-Cr", "0-3"), "-Cr|0-3|")
        self.assertEqual(passed("llama-quantize", "-t"), "-t|")
        if len(cpus := os.sched_getaffinity(0)) > 1:
            self.assertEqual(run("taskset", "-c", min(cpus), self.folder / "run", "llama-server", "x", PATH=path).out, "x|")

    def test_on_a_k3_it_tries_both_classes_and_run_moves_the_engine_to_the_faster(self):
        """The stand-in for a K3 takes a process for moved if its limit on locks is 0. Ours is then twice as fast."""
        path = script(self.here / "bin/llama-bench", f"""
            case $* in *json*) ;; *) exec {shutil.which('llama-bench')} "$@" ;; esac
            case "${{GGML_BACKEND_PATH:+ours}} $(prlimit --locks -o soft --noheadings --raw)" in
              'ours 0') ns=400 ;; ours*) ns=800 ;; ' 0') exit 1 ;; *) ns=1000 ;;
            esac
            {shutil.which('llama-bench')} "$@" | sed "s/\\"avg_ns\\": [0-9]*/\\"avg_ns\\": $ns/" """)
        (self.here / "entry").touch()
        k3 = {"LD_PRELOAD": f"{BUILD}/tests/libfake_chip.so", "FAKE_CHIP": "k3", "FAKE_ENTRY": str(self.here / "entry"),
              "OMP_THREAD_LIMIT": "2", "OMP_WAIT_POLICY": "passive"}
        done = tool(*self.words, PATH=path, **k3)
        self.assertEqual(done.returncode, 0, done.stderr)
        check_schema(self.folder / "report.json")
        self.assertIn("on its ai cores", done.stdout)
        self.assertRegex(done.stdout, r"(?s)request, tokens/s[ \d.]+ 2\.50 .*on the general cores, ours ran the request at 1\.25")
        self.assertIn("for the ai cores", (self.folder / "deploy.tuning").read_text())
        self.assertRegex(self.said_by_run(path, **k3), r"(?s)back end takes.*main thread on \w\w?00")

        k3["FAKE_ENTRY"] = "missing"
        said = self.said_by_run(path, **k3)
        self.assertIn("cannot be reached", said)
        self.assertNotIn("back end takes", said)
        self.assertIn("cannot open /proc/set_ai_thread", tool(*self.words, "--cores", "ai", PATH=path, **k3).stderr)

    def test_where_the_stock_engine_wins_run_gives_it(self):
        path = self.engine_where_ours_takes(1.1)
        done = tool(*self.words, PATH=path)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("so run gives the stock engine", done.stdout)
        self.assertNotIn("rvvgemm", self.said_by_run(path))

    def test_other_logits_fail_it(self):
        path = script(self.here / "bin/llama-debug", f'exec {shutil.which("llama-debug")} "$@" ${{GGML_BACKEND_PATH:+-p other}}')
        (self.here / "bin/llama-bench").symlink_to(shutil.which("llama-bench"))
        done = tool(*self.words, PATH=path)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("gives other logits, so run gives the stock engine", done.stdout)

    def test_a_mixtures_experts_are_raced_and_one_prompt_does_not_fail_it(self):
        path = script(self.here / "bin/llama-debug", f'''
            case "${{GGML_BACKEND_PATH:+ours}} $*" in ours*France*) set -- "$@" -p other ;; esac
            exec {shutil.which("llama-debug")} "$@"''')
        (self.here / "bin/llama-bench").symlink_to(shutil.which("llama-bench"))
        done = tool("deploy", "--model", seeded_model(QWEN3_MOE, "Q4_0"), *self.words[3:], PATH=path)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertLess(self.deployment()["logit_distance"], 0.2)
        results = json.loads((self.folder / "report.json").read_text())["results"]
        self.assertEqual({one["m"] for one in results if "routing" in one and one["baselines"]["ggml"]}, {1, 16})

    def test_what_is_missing_or_wrong_is_named_with_its_remedy(self):
        older = self.here / "older"
        older.mkdir()
        for name in "src", "include":
            (older / name).symlink_to(Path(os.environ["LLAMA_SOURCE"]) / name)
        (older / "CMakeLists.txt").write_text("set(GGML_VERSION_MAJOR 0)\nset(GGML_VERSION_MINOR 9)\nset(GGML_VERSION_PATCH 7)\n")
        for environment, remedy in [({"RVVGEMM_CXX": "no-such"}, "deploy needs a compiler"),
                                    ({"LLAMA_SOURCE": ""}, "With --llama"),
                                    ({"PATH": str(Path(shutil.which("rvvgemm-tune")).parent)}, "llama.cpp-tools"),
                                    ({"LLAMA_SOURCE": str(older)}, "are those of 0.9.7"),
                                    ({"PATH": script(self.here / "bin/llama-bench", "seq 9")}, "-DBUILD_SHARED_LIBS=ON")]:
            done = tool(*self.words, **environment)
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn(remedy, done.stderr)
        self.assertIn("is no GGUF file", tool("deploy", "--model", "qwen", "--output", self.folder).stderr)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "run").write_text("mine")
        self.assertIn("deploy did not write it", tool(*self.words).stderr)
        self.assertEqual((self.folder / "run").read_text(), "mine")
