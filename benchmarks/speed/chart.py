"""The results as speed-ups, in a table and in a chart."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed.race import WORK

PEERS = {"fbgemm": "FBGEMM", "tensorflow": "TensorFlow", "pytorch": "PyTorch", "dl4j": "DL4J"}


@dataclass(frozen=True)
class Comparison:
    result: dict[str, Any]
    peer: str

    @property
    def title(self) -> str:
        title = WORK[self.result["work"]][0]
        return f"{title}\nagainst {'the fastest peer' if self.result['work'] == 'sgd' else PEERS[self.peer]}"

    def ours(self) -> list[str]:
        return [name for name in self.result["ms"] if name.startswith("JDK")]

    def speedup(self, ours: str, quantile: str = "median") -> float:
        return self.result["ms"][self.peer]["median"] / self.result["ms"][ours][quantile]

    def target(self, ours: str) -> float:
        return WORK[self.result["work"]][1][self.peer][int(ours.split()[1]) >= 25]


def comparisons(results: list[dict[str, Any]]) -> list[Comparison]:
    found = []
    for result in results:
        peers = [name for name in result["ms"] if name in PEERS]
        if result["work"] == "sgd":
            peers = sorted(peers, key=lambda name: result["ms"][name]["median"])[:1]
        found += [Comparison(result, peer) for peer in peers]
    return sorted(found, key=lambda each: (list(WORK).index(each.result["work"]), each.title))


def table(results: list[dict[str, Any]], bandwidth: float) -> str:
    """Markdown. A speed-up short of its target is marked."""

    def duration(spread: dict[str, float]) -> str:
        return f"{spread['median']:.3g} ± {(spread['q3'] - spread['q1']) / 2:.2f}"

    rows = []
    for each in comparisons(results):
        times = each.result["ms"]
        cells = {"Work": WORK[each.result["work"]][0], "Case": each.result["label"], "Peer": PEERS[each.peer]}
        cells["Peer, ms"] = duration(times[each.peer])
        for ours in each.ours():
            short = "" if each.speedup(ours) >= each.target(ours) else f" (aim: {each.target(ours)}×)"
            cells[f"{ours}, ms"] = duration(times[ours])
            cells[f"{ours}, speed-up"] = f"{each.speedup(ours):.2f}×{short}"
        shares = (each.result["bytes"] / times[ours]["median"] / 1e6 / bandwidth for ours in each.ours())
        rows.append(cells | {"Bandwidth": " / ".join(f"{share:.0%}" for share in shares)})
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def draw(results: list[dict[str, Any]], threads: int, path: Path) -> None:
    from matplotlib.figure import Figure

    panels: dict[str, list[Comparison]] = {}
    for each in comparisons(results):
        panels.setdefault(each.title, []).append(each)
    if not panels:
        return
    figure = Figure(figsize=(12, 2.7 * -(-len(panels) // 4) + 0.6), layout="constrained")
    figure.get_layout_engine().set(rect=(0.01, 0, 0.96, 1))
    for place, (title, group) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(-(-len(panels) // 4), 4, place)
        names = group[0].ours()
        for number, ours in enumerate(names):
            values = [each.speedup(ours) for each in group]
            errors = [[abs(each.speedup(ours, end) - each.speedup(ours)) for each in group] for end in ("q3", "q1")]
            rows = [row + (number - (len(names) - 1) / 2) * 0.8 / len(names) for row in range(len(group))]
            colour = ("#9ecae1", "#3182bd", "#08519c")[number % 3]
            bars = axes.barh(rows, values, 0.8 / len(names), xerr=errors, color=colour, ecolor="#555", label=ours)
            axes.bar_label(bars, fmt="%.1f×", padding=2, fontsize=8)
        axes.axvline(1, color="#d95f02", linewidth=1)
        axes.set_yticks(range(len(group)), [each.result["label"] for each in group], fontsize=9)
        axes.set(ylim=(max(len(group), 2) - 0.5, -0.5), xmargin=0.2)
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"mxbridge's speed as a multiple of its peers', on {threads} thread{'s' * (threads > 1)}")
    figure.savefig(path, dpi=100)
