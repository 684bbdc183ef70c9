"""Our own kernels in the model, beside QEMU's traces of them and beside SGLang's published times."""
import os
import re
from concurrent.futures import ThreadPoolExecutor

from .modelling import REPO, configured, output_of, tool

PUBLISHED_MS_A_TOKEN = {"bf16": 711, "w8a8": 483}  # SGLang on a K1, Qwen2.5-1.5B, end to end


def traced_cycles(function: str, *command: object) -> int:
    line = output_of("env", f"QEMU={configured('RVVGEMM_QEMU')}", REPO / "scripts" / "x60-cycles",
                     "--function", function, "--", *command)
    return int(re.findall(r"cycles=(\d+)", line)[0])


def tokens() -> list[str]:
    print("\nDecode of Qwen2.5-1.5B with the sglang config, in ms a token. SGLang's times also hold all but the linear layers.")
    for run in tool("model", "--dtype", ",".join(PUBLISHED_MS_A_TOKEN), "--tokens", "0,1", "--trials", 0)["passes"]:
        if run["config"] == "sglang":
            low, high = run["decode"]["range_ns"]
            print(f"  {run['dtype']}: modelled {run['decode']['ns'] / 1e6:.0f} ({low / 1e6:.0f} to {high / 1e6:.0f}), "
                  f"published {PUBLISHED_MS_A_TOKEN[run['dtype']]}")
    return []


def calls() -> list[str]:
    def error(case: str) -> float:
        bench = f"bench --threads 1 --repeat 1 --cache warm --no-verify {case}".split()
        whole = traced_cycles("rvvgemm_linear", REPO / "build" / "riscv64" / "rvvgemm-tune", *bench)
        return float(tool(*bench)["results"][0]["compute_cycles"] / whole - 1)

    # `default` would use the matrix unit in the model and not under QEMU.
    cases = [f"--dtype {dtype} {shape} --config {config}" for dtype in ("fp32", "bf16", "fp16", "w8a8", "w4a8")
             for shape, config in (("--m 64 --n 256 --k 512", "rvv"), ("--m 1 --n 256 --k 2048", "rvv"),
                                   ("--m 37 --n 101 --k 333", "rvv"), ("--m 1 --n 203 --k 1001", "rvv"),
                                   ("--m 7 --n 130 --k 515", "sglang"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        errors = list(pool.map(error, cases))
    for case, found in zip(cases, errors):
        print(f"{found:+.1%}  {case}")
    return [f"compute_cycles is {found:+.0%} from QEMU's for {case}" for case, found in zip(cases, errors) if abs(found) > 0.05]
