"""The ggml back end in Debian's llama.cpp for riscv64, under QEMU."""
import json
import os
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy

from engines import ADAPTER, BUILD, REPO, gguf_model, profile, run, tune
from llama_checks import PROMPT, LlamaChecks, distance, logits


class Llama(LlamaChecks, unittest.TestCase):
    def test_a_short_prompt_gives_the_same_logits(self):
        for kind in "Q4_0", "Q8_0", "Q4_K_M":
            self.assert_same_logits(gguf_model(kind), 0.1)


class OnAFakeChip(unittest.TestCase):
    """The matrix unit is emulated, which is slow, so the model has two blocks. `default` takes it from 16 tokens on."""
    prompt = "-p", PROMPT + " Rome, on the Tiber"

    @classmethod
    def setUpClass(cls):
        cls.model = gguf_model("Q4_0", blocks=2)
        cls.stock, _ = logits(cls.model, *cls.prompt)

    def run_with(self, *options, **environment):
        """The workers that it says use the unit, the CPUs that threads were pinned to and that did use it, and its advice."""
        got, err = logits(self.model, *self.prompt, *options, GGML_BACKEND_PATH=ADAPTER["GGML_BACKEND_PATH"],
                          RVVGEMM_PROFILE="1", PRELOAD=f"{BUILD}/tests/libfake_chip.so", OMP_WAIT_POLICY="passive",
                          **environment)
        self.assertLess(distance(got, self.stock), 0.05)
        said = re.search(r"workers that use the matrix unit: (\d+)", err)
        pinned, used = re.search(r"fake chip: pinned to (\w+), matrix unit used on (\w+)", err).groups()
        self.assertEqual({row.kernel.split("_")[0] for row in profile(err) if row.kernel.startswith("ime")},
                         {"00": set(), "ff00": {"ime2"}}.get(used, {"ime"}))
        return said and int(said[1]), pinned, used, err.count("--cpu-mask ff --cpu-strict 1")

    def test_without_options_it_pins_nothing_and_says_once_which_give_the_unit(self):
        self.assertEqual(self.run_with("-t", 8), (0, "00", "00", 1))

    def test_with_those_options_four_of_eight_workers_use_the_unit(self):
        self.assertEqual(self.run_with("-t", 8, "--cpu-mask", "ff", "--cpu-strict", 1), (4, "ff", "0f", 0))

    def test_the_unit_is_used_though_the_first_thread_lacks_it(self):
        """A ggml without OpenMP pins that thread to the last CPU."""
        self.assertEqual(self.run_with("-t", 8, "--cpu-mask", "ff", "--cpu-strict", 1, FAKE_SWAP="1"), (4, "ff", "0f", 0))

    def test_a_tuning_for_the_unit_runs_on_vectors_unless_threads_are_pinned(self):
        tuning = str(tune("k1-matrix", "--simulate", "k1", "--model", self.model, "--shape", "k", "--m", 16, "--trials", 1,
                          "--threads", 4, "--method", "matrix"))
        self.assertEqual(self.run_with("-t", 4, "-C", "33", "--cpu-strict", 1, RVVGEMM_TUNING=tuning), (2, "33", "03", 0))
        self.assertEqual(self.run_with("-t", 4, RVVGEMM_TUNING=tuning), (0, "00", "00", 1))

    def test_an_affinity_within_the_first_cluster_is_enough(self):
        self.assertEqual(self.run_with(FAKE_CPUS="0f"), (2, "00", "0f", 0))

    def test_there_is_no_advice_if_the_unit_is_turned_off(self):
        self.assertEqual(self.run_with(RVVGEMM_IME="0"), (None, "00", "00", 0))

    def test_all_of_a_k3s_general_cores_use_the_unit_without_pinning(self):
        self.assertEqual(self.run_with("-t", 4, FAKE_CHIP="k3"), (4, "00", "ff", 0))

    def test_its_ai_cores_use_their_own_unit(self):
        """The stand-in takes a process for moved if its limit on locks is 0."""
        launcher = Path(shutil.which("llama-debug")).read_text().replace("vlen=256", "vlen=1024")
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "llama-debug").write_text(launcher.replace("exec ", "exec prlimit --locks=0 "))
            (Path(folder) / "llama-debug").chmod(0o755)
            self.assertEqual(self.run_with("-t", 4, FAKE_CHIP="k3", PATH=f"{folder}:{os.environ['PATH']}"), (4, "00", "ff00", 0))


class OnABoard(unittest.TestCase):
    def test_deploy_stays_on_the_board_and_its_report_comes_back(self):
        """The board is a folder here. Its programs run under QEMU, and its compiler is the cross compiler."""
        model, engines = gguf_model("Q4_0", blocks=1), Path(os.environ["RVVGEMM_ENGINES"])
        emulator = shlex.split((engines / "llama-riscv64/launchers/llama-bench").read_text())[2:5]
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            (home / ".cache").symlink_to(engines.parents[1])
            (home / "ssh").write_text(f'for command; do :; done; HOME={home} sh -c "$command"')
            print(run(REPO / "scripts/on-boards", "board", "deploy", "--model", model, "--llama", os.environ["LLAMA_SOURCE"],
                      "--tokens", "4,1", "--budget", "10s", "--output", home / "fast",
                      RVVGEMM_SSH=f"sh {home}/ssh", RVVGEMM_LAUNCHER=shlex.join(emulator)).out, flush=True)
            report = (home / "fast/report.json").read_text()
            self.assertEqual((home / "rvvgemm-deployed/fast/report.json").read_text(), report)
            self.assertTrue(os.access(home / "rvvgemm-deployed/fast/run", os.X_OK))
        self.assertEqual(json.loads(report)["timing"], "emulated")
        self.assertLess(json.loads(report)["deployment"]["logit_distance"], 0.05)


class OnLinux(unittest.TestCase):
    def test_the_engine_gives_the_same_logits_on_a_whole_riscv_linux(self):
        """That machine has a K1's IDs and no matrix unit, so pinned threads must not try to use it."""
        model, llama = gguf_model("Q4_K_M", blocks=2), Path(os.environ["RVVGEMM_ENGINES"]) / "llama-riscv64"
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copytree(llama / "usr/lib/riscv64-linux-gnu", folder / "root/usr/lib/riscv64-linux-gnu", symlinks=True)
            (folder / "root/lib").symlink_to("usr/lib")
            (folder / "root/usr/lib/ld-linux-riscv64-lp64d.so.1").symlink_to("riscv64-linux-gnu/ld-linux-riscv64-lp64d.so.1")
            command = (f"llama-debug -m /bin/{model.name} -p '{PROMPT}' -c 256 -t 2 -C 3 --cpu-strict 1 -lv 4 "
                       "--no-warmup --save-logits")
            (folder / "job").write_text(f"""set -e; export OMP_WAIT_POLICY=passive
                {command} --logits-output-dir stock 2>/dev/null
                GGML_BACKEND_PATH=/bin/libggml-rvvgemm.so RVVGEMM_PROFILE=1 {command} --logits-output-dir ours 2>log""")
            run(REPO / "scripts/boot-linux", "--root", folder / "root", "--output", folder, folder / "job", model,
                llama / "usr/bin/llama-debug", ADAPTER["GGML_BACKEND_PATH"])
            stock, ours = (numpy.fromfile(folder / side / f"llamacpp-{model.stem}.bin", numpy.float32)
                           for side in ("stock", "ours"))
            log = (folder / "log").read_text(errors="replace")
        print(f"On Linux, the logits differ by {distance(ours, stock):.4f} of their spread", flush=True)
        LlamaChecks.assert_weights_are_ours(self, model, log)
        self.assertEqual({row.kernel[:4] for row in profile(log) if row.calls}, {"rvv_"})
        self.assertLess(distance(ours, stock), 0.05)
