"""llvm-mca beside the measured throughputs of single instructions."""
import json
import re
import statistics

from .modelling import DATA, output_of, rows_of


def operands(instruction: str) -> str:
    name, form = instruction.split(".", 1)
    if re.match(r"v[ls]se\d", name):
        return "v8, (a1), a2"
    if re.match(r"v[ls](seg\d)?e\d", name):
        return "v8, (a1)"
    moves = {"v.i": "v8, 1", "v.x": "v8, a1", "v.f": "v8, fa0", "f.s": "fa0, v16", "x.s": "a1, v16"}
    if name in ("vmv", "vfmv"):
        return moves[form]
    if "cvt" in name or "ext" in name:
        return "v8, v16"
    other = {"v": "v24", "s": "v24", "x": "a1", "f": "fa0", "i": "1"}[form[1]]
    return f"v8, {other}, v16" if "macc" in name else f"v8, v16, {other}"


def check() -> list[str]:
    cases = [(row["instruction"], row["sew"], lmul, float(row[f"cycles_{lmul}"]))
             for row in rows_of(DATA / "instruction-throughput.csv") if row["source"] == "rvv-bench-results"
             for lmul in ("m1", "m2", "m4", "m8") if row[f"cycles_{lmul}"]]
    text = "".join(f"vsetvli zero, a0, e{sew}, {lmul}, ta, ma\n{name} {operands(name)}\n" for name, sew, lmul, _ in cases)
    report = json.loads(output_of("llvm-mca-22", "-mtriple=riscv64", "-mcpu=spacemit-x60", "-iterations=1", "-json",
                                  "-all-views=false", "-instruction-info", text=text))
    listed = report["CodeRegions"][0]["InstructionInfoView"]["InstructionList"][1::2]
    errors = [entry["RThroughput"] / case[3] - 1 for entry, case in zip(listed, cases)]
    print(f"{len(errors)} cases: median error {statistics.median(abs(error) for error in errors):.0%}, "
          f"{sum(abs(error) <= 0.1 for error in errors)} within 10%")
    for case, error in zip(cases, errors):
        if abs(error) > 0.25 and case[2] != "m1":
            print(f"{error:+.0%}  {case[0]} e{case[1]} {case[2]}")
    return []
