"""What a training step of each method costs, against one of ProtoNet, on Conv4.

python scripts/speed/method_steps.py sen ring-protonet cplae [--device cuda]
"""

import argparse

import timing
import torch

from training import harness

# Side of the image, ways, shots, queries, and the steps to time.
SHAPES = [(32, 20, 5, 15, 5), (84, 5, 5, 15, 3)]
ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--device", type=torch.device, default="cpu")
    options = parser.parse_args()
    names, rows = ["protonet", *options.methods], []
    for shape in SHAPES:
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [[harness(*shape, options.device, method=name) for name in names] for _ in range(ROUNDS)]
        best = [min(seconds) for seconds in zip(*rounds, strict=True)]
        cells = [f"{1000 * seconds:.0f} ms ({seconds / best[0]:.2f}×)" for seconds in best]
        rows.append(["{} px, {} ways, {} shots, {} queries".format(*shape), *cells])
    timing.show(rows, ["Episode", *names])


if __name__ == "__main__":
    main()
