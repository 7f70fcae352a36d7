"""The results as speed-ups, in a table and in a chart."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed.race import ID_MAP
from speed.works import WORKS

PEERS = {"fbgemm": "FBGEMM", "tensorflow": "TensorFlow", "pytorch": "PyTorch", "dl4j": "DL4J"}
COLOURS = ("#3182bd", "#9ecae1", "#08519c")


@dataclass(frozen=True)
class Comparison:
    """A case, against its fastest peer."""

    work: str
    label: str
    times: dict[str, dict[str, float]]

    @property
    def peer(self) -> str:
        return min((name for name in self.times if name in PEERS), key=lambda name: self.times[name]["median"])

    def ours(self) -> list[str]:
        return [name for name in self.times if name.startswith("JDK")]

    def speedup(self, ours: str, quantile: str = "median") -> float:
        return self.times[self.peer]["median"] / self.times[ours][quantile]

    def speedup_with_raw_ids(self, ours: str) -> float:
        return self.speedup(ours) + self.times[ID_MAP]["median"] / self.times[ours]["median"]


def comparisons(results: list[dict[str, Any]]) -> list[Comparison]:
    return [Comparison(each["work"], each["label"], each["ms"]) for each in results if PEERS.keys() & each["ms"]]


def table(results: list[dict[str, Any]]) -> str:
    """Markdown."""

    def duration(spread: dict[str, float]) -> str:
        return f"{spread['median']:.3g} ± {(spread['q3'] - spread['q1']) / 2:.2f}"

    rows = []
    for each in comparisons(results):
        first, *others = each.ours()
        cells = {"Work": WORKS[each.work].title, "Case": each.label, "Fastest peer": PEERS[each.peer]}
        cells |= {"Peer, ms": duration(each.times[each.peer]), f"{first}, ms": duration(each.times[first])}
        cells["Speed-up"] = f"{each.speedup(first):.2f}×"
        cells |= {f"On {ours}": f"{each.speedup(ours):.2f}×" for ours in others}
        cells["With raw ids"] = f"{each.speedup_with_raw_ids(first):.2f}×" if ID_MAP in each.times else ""
        rows.append(cells)
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def draw(results: list[dict[str, Any]], threads: int, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullLocator

    cases = comparisons(results)
    if not cases:
        return
    figure = Figure(figsize=(10, 0.3 * len(cases) + 1.2), layout="constrained")
    axes, names = figure.add_subplot(xscale="log"), cases[0].ours()
    height = 0.8 / len(names)
    for number, ours in enumerate(names):
        places = [place + (number - (len(names) - 1) / 2) * height for place in range(len(cases))]
        gains = [each.speedup(ours) - 1 for each in cases]
        bars = axes.barh(places, gains, height, left=1, color=COLOURS[number % len(COLOURS)], label=ours)
        axes.bar_label(bars, [f"{1 + gain:.1f}×" for gain in gains], padding=2, fontsize=7)
    axes.axvline(1, color="#d95f02", linewidth=1)
    labels = [f"{WORKS[each.work].title}, {each.label}: {PEERS[each.peer]}" for each in cases]
    axes.set_yticks(range(len(cases)), labels, fontsize=9)
    axes.set_xticks(ticks := [0.25, 0.5, 1, 2, 4, 8, 16], [f"{tick}×" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(len(cases) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.suptitle(f"mxbridge's speed as a multiple of the fastest peer's, on {threads} thread{'s' * (threads > 1)}")
    figure.savefig(path, dpi=100)
