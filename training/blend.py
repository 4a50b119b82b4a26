"""Fit blend's shipped weights on every second row of the run that `blend_run.py` generates.

One run with one small model says little about others, so each weight lies halfway between its fit
and an equal share. The run has no judge, which gets the largest of the other weights.
"""

import argparse
import json
from pathlib import Path

import semuq
from semuq._methods.blend.weighing import PARTS, WEIGHTS, fit_weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    rows = list(map(json.loads, parser.parse_args().run.read_bytes().splitlines()))[::2]
    names = [name for name in PARTS if name != "judge"]
    results = semuq.Scorer("blend", options={"parts": names}).score_many(rows)
    scored = [
        (r.parts, not row["correct"]) for row, r in zip(rows, results, strict=True) if r.parts
    ]
    fitted = fit_weights(*zip(*scored, strict=True), dict.fromkeys(names, 1 / len(names)))
    weights = {name: round((weight + 1 / len(names)) / 2, 2) for name, weight in fitted.items()}
    WEIGHTS.write_text(json.dumps(weights | {"judge": max(weights.values())}) + "\n")


if __name__ == "__main__":
    main()
