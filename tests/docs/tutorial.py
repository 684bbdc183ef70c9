"""Runs a tutorial as its reader would."""
import os
import re
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]


def follow(name, **environment):
    """Runs the page's `sh` blocks in one shell, from the checkout. Gives all that they print."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (REPO / "docs/tutorials" / name).read_text(), re.M | re.S)
    done = subprocess.run(["bash", "-ec", "".join(blocks)], cwd=REPO, env={**os.environ, **environment},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{name} ended with status {done.returncode}:\n{done.stdout[-4000:]}")
    return done.stdout
