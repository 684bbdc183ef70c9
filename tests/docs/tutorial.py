"""Runs a page's commands as its reader would."""
import os
import re
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]


def follow(name, section="", **environment):
    """Runs the `sh` blocks of a page, or of one section of it, in one shell and from the checkout. Gives all that they print."""
    text = (REPO / name).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)
    done = subprocess.run(["bash", "-ec", "".join(blocks)], cwd=REPO, env={**os.environ, **environment},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{name} ended with status {done.returncode}:\n{done.stdout[-4000:]}")
    return done.stdout
