"""Trains on a month of drifting ids, one ``mxbridge train --init`` a day, with and without ``--max-rows``.

    python benchmarks/daily_job.py [--days 30] [--rows 100000] [--max-rows 300000]

Ads run for a week, users stay for about a fortnight with a long tail, and most sessions are seen once. Each day's log
loss is that of its rows just before they were learned, and its memory is the peak of that day's process.
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from train_file import run

MODEL = ["--label", "click", "--factors", 8, "--epochs", 1]


def generate(folder: Path, days: int, rows: int) -> None:
    """Each kind of id lives in a window that moves a little every day."""
    random = np.random.default_rng(0)
    ads, users = rows // 100, rows // 2
    ad_effects, user_effects = (random.normal(0, 0.7, size * (days + 1)) for size in (ads, users))
    site_effects = random.normal(0, 0.5, 200)
    for day in range(days):
        ad = day * ads // 7 + random.integers(ads, size=rows)
        user = day * users // 14 + random.integers(users, size=(2, rows)).max(axis=0)
        site, session = random.integers(200, size=rows), day * rows + random.integers(rows, size=rows)
        click = random.logistic(size=rows) < ad_effects[ad] + user_effects[user] + site_effects[site] - 2
        table = np.column_stack([click, ad, user, site, session])
        np.savetxt(folder / f"{day}.csv", table, "%d", ",", header="click,ad,user,site,session", comments="")


def month(folder: Path, days: int, name: str, bound: list[object]) -> list[dict[str, float]]:
    results = []
    for day in range(days):
        start = ["--init", folder / name] if day else [*MODEL, *bound]
        _, peak, output = run(
            "-m", "mxbridge", "train", folder / f"{day}.csv", *start, "--json", "--output", folder / name
        )
        results.append({**json.loads(output.splitlines()[-1]), "peak": peak})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--rows", type=int, default=100_000, help="in a day")
    parser.add_argument("--max-rows", type=int, default=300_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as worker:  # since a child's peak memory starts at its parent's
            worker.submit(generate, Path(scratch), arguments.days, arguments.rows).result()
        capped = month(Path(scratch), arguments.days, "capped", ["--max-rows", arguments.max_rows])
        free = month(Path(scratch), arguments.days, "free", [])
    heading = f"{'keys':>12}{'table MB':>10}{'peak MB':>9}{'log loss':>10}"
    print(f"{'':4}{f'--max-rows {arguments.max_rows}':>41}{'no bound':>41}\n{'day':>4}{heading * 2}")
    for day in sorted({0, *range(4, arguments.days, 5), arguments.days - 1}):
        cells = (
            f"{each['keys']:12,}{each['table_bytes'] / 1e6:10.0f}{each['peak'] / 1e6:9.0f}{each['log_loss']:10.4f}"
            for each in (capped[day], free[day])
        )
        print(f"{day + 1:4}{''.join(cells)}")
    ratios = [ours["log_loss"] / theirs["log_loss"] for ours, theirs in zip(capped, free, strict=True)]
    print(f"Log loss over the unbounded model's: {statistics.mean(ratios):.4f} on average, {max(ratios):.4f} at worst")


if __name__ == "__main__":
    main()
