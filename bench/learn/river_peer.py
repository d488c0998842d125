#!/usr/bin/env python3
"""Scores River's models on a file of observations, by the protocol of `cotenant learn`.

All rows of a mix are predicted before any is learned. Prints one JSON object. `compare` runs this
in an environment that has River 0.13.
"""

import argparse
import csv
import itertools
import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import river
from river import ensemble, linear_model, optim, preprocessing, tree, utils

TIME = "group_ms"


@dataclass
class Row:
    mix: str
    inputs: dict[str, float]
    targets: dict[str, float]  # only those that were measured


def is_rail(column: str) -> bool:
    return column == "watts" or column.startswith("watts_")


def is_input(column: str) -> bool:
    return column.startswith(("n_", "x_")) or column == "group_size"


def read_rows(path: Path) -> list[Row]:
    """Reads plain comma-separated text, and exits with the cause if that fails."""
    rows = []
    kernel_ids: dict[str, int] = {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        columns = reader.fieldnames or []
        for column in ("mix", "kernel", TIME):
            if column not in columns:
                sys.exit(f"{path}: there is no column '{column}'")
        for column in ("device", "variant"):
            if column in columns:
                sys.exit(f"{path}: the column '{column}' is not supported; split the file by it")
        inputs = [column for column in columns if is_input(column)]
        targets = [TIME, *filter(is_rail, columns)]
        for cells in reader:
            try:
                row = Row(
                    cells["mix"],
                    {column: float(cells[column] or 0) for column in inputs},
                    {column: float(cells[column]) for column in targets if cells[column]},
                )
            except ValueError as error:
                sys.exit(f"{path}, line {reader.line_num}: {error}")
            if not all(0 < value < math.inf for value in row.targets.values()):
                sys.exit(f"{path}, line {reader.line_num}: times and powers must be positive")
            row.inputs["kernel"] = kernel_ids.setdefault(cells["kernel"], len(kernel_ids))
            rows.append(row)
    if not rows:
        sys.exit(f"{path}: there are no observations")
    return rows


# conda-forge's build of River 0.13 can multiply a vector by a number, but not a number by a vector,
# so its default leaf model raises TypeError. These two do the same sums in the order that works.
class Descent(optim.SGD):  # type: ignore[misc]
    def _step_with_vector(self, weights: Any, gradient: Any) -> Any:
        weights -= gradient * self.learning_rate
        return weights


class LeafModel(linear_model.LinearRegression):  # type: ignore[misc]
    def _eval_gradient_one(self, x: dict[str, float], y: float, w: float) -> tuple[Any, float]:
        slope = w * self.loss.gradient(y_true=y, y_pred=self._raw_dot_one(x))
        slope = float(utils.math.clamp(slope, -self.clip_gradient, self.clip_gradient))
        return utils.VectorDict(x) * slope, slope


def tree_settings(seed: int) -> dict[str, object]:
    return {
        "grace_period": 50,
        "max_depth": 100,
        "model_selector_decay": 0.05,
        "leaf_model": LeafModel(optimizer=Descent(0.01)),
        "seed": seed,
    }


def make_tree(seed: int) -> Any:
    regressor = tree.HoeffdingAdaptiveTreeRegressor(**tree_settings(seed))
    return preprocessing.StandardScaler() | regressor


def make_forest(seed: int, nominal: list[str] | None = None) -> Any:
    return ensemble.AdaptiveRandomForestRegressor(
        n_models=5, max_features=None, nominal_attributes=nominal, **tree_settings(seed)
    )


def bounded_exp(value: float) -> float:
    # A linear leaf that diverges would overflow.
    return math.exp(min(value, 30))


@dataclass
class Peer:
    make: Callable[[int], Any]
    encode: Callable[[float], float] = float
    decode: Callable[[float], float] = float


PEERS = {
    "tree": Peer(make_tree),
    "forest": Peer(make_forest),
    # River at its best: unlike the thesis, this takes the kernel's id for a name, not a number.
    "log-forest": Peer(lambda seed: make_forest(seed, ["kernel"]), math.log, bounded_exp),
}


def mape(errors: list[float | None]) -> float | None:
    measured = [error for error in errors if error is not None]
    return 100 * sum(measured) / len(measured) if measured else None


def score(rows: list[Row], target: str, name: str, seed: int) -> dict[str, object]:
    peer = PEERS[name]
    model = peer.make(seed)
    errors: list[float | None] = []
    learn_s = predict_s = 0.0
    for _, mix in itertools.groupby(rows, key=lambda row: row.mix):
        together = list(mix)
        start = time.process_time()
        predictions = [peer.decode(model.predict_one(row.inputs)) for row in together]
        predicted = time.process_time()
        for row in together:
            if target in row.targets:
                model.learn_one(row.inputs, peer.encode(row.targets[target]))
        learn_s += time.process_time() - predicted
        predict_s += predicted - start
        for row, prediction in zip(together, predictions, strict=True):
            measured = row.targets.get(target)
            errors.append(None if measured is None else abs(prediction - measured) / measured)
    return {
        "model": name,
        "target": target,
        "mape": mape(errors[len(errors) // 2 :]),
        "mape_all": mape(errors),
        "learn_us": 1e6 * learn_s / len(rows),
        "predict_us": 1e6 * predict_s / len(rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("observations", type=Path)
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument(
        "--time", nargs="*", choices=PEERS, default=["forest", "log-forest"], help="models of time"
    )
    parser.add_argument(
        "--power", nargs="*", choices=PEERS, default=["tree"], help="models of each rail"
    )
    options = parser.parse_args()
    try:
        rows = read_rows(options.observations)
    except (OSError, UnicodeError) as error:
        sys.exit(f"cannot read {options.observations}: {error}")

    rails = sorted({target for row in rows for target in row.targets} - {TIME})
    runs = [(TIME, name) for name in options.time] + list(itertools.product(rails, options.power))
    scores = [score(rows, target, name, options.seed) for target, name in runs]
    print(json.dumps({"river": river.__version__, "rows": len(rows), "scores": scores}))


if __name__ == "__main__":
    main()
