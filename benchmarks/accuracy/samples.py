"""What is lost by tracing only a part of a long call."""
from . import sweep
from .modelling import modelled

MOST_ERROR = 0.03
LAYERS = ("2048 1536", "8960 1536", "1536 8960")  # N and K of Qwen2.5-1.5B


def check() -> list[str]:
    groups = {
        "our kernels": [f"ours {threads} {m} {layer} {dtype} cold" for threads, m in ((8, 1), (8, 128), (6, 200), (1, 64))
                        for layer in LAYERS for dtype in ("bf16", "w8a8", "q4_0", "q4_k")],
        # Those of a smaller model are traced whole.
        "llama.cpp's": [f"{peer} 512 {layer} q4_0 cold" for peer in ("ggml 8", "ggml-ime 4")
                        for layer in ("14336 4096", "4096 14336")],
        "the sweep's": [sweep.call_of(row) for row in sweep.ROWS
                        if row["shape"] in ("B4", "S1") and (row["mr"], row["nr"]) in (("16", "8"), ("24", "6"))]}
    misses = []
    print("\nThe time from a part of each call, beside that from a whole trace.")
    for name, calls in groups.items():
        errors = [part["total_ms"] / whole["total_ms"] - 1
                  for part, whole in zip(modelled(calls), modelled(calls, "k1", "--whole"))]
        print(f"  {name}: {min(errors):+.1%} to {max(errors):+.1%} in {len(calls)} calls")
        misses += [f"{call} is {error:+.1%} from its whole trace"
                   for call, error in zip(calls, errors) if abs(error) > MOST_ERROR]
    return misses
