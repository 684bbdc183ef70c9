"""The Python package in Debian's PyTorch for riscv64, under QEMU. Importing it takes a minute, so there is one run."""
import unittest
from pathlib import Path

from engines import BUILD, run


class Torch(unittest.TestCase):
    def test_the_operators_pass_on_a_k1_and_four_workers_use_its_matrix_unit(self):
        """This PyTorch loads UCX, which would take SIGILL away from the emulator of the unit."""
        err = run("riscv64-python", Path(__file__).with_name("operators_test.py"), PYTHONPATH=str(BUILD / "python"),
                  PRELOAD=f"{BUILD}/tests/engines/libfake_k1.so", OMP_WAIT_POLICY="passive", UCX_ERROR_SIGNALS="").err
        self.assertIn("Ran 5 tests", err)
        self.assertIn("rvv kernels; workers: 8, pinned compact; workers that use the matrix unit: 4", err)
        self.assertRegex(err, "fake K1: pinned to ff, matrix unit used on 0[1-9a-f], main thread on ff")
