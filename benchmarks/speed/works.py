"""What is raced, and against whom."""

from __future__ import annotations

from dataclasses import dataclass

from speed.workload import Case


@dataclass(frozen=True)
class Work:
    """A row of the results compares each case with the fastest of the ``peers``."""

    title: str
    peers: tuple[str, ...]
    cases: list[Case]


def _one_table(optimizer: str, timed: str) -> list[Case]:
    return [Case(optimizer, timed, dim=dim, distribution=keys) for dim in (16, 64) for keys in ("uniform", "zipf")]


def _group(optimizer: str) -> list[Case]:
    return [Case(optimizer, "both", 100_000, 16, "zipf", tables=26, examples=count) for count in (2048, 256)]


def _bags(optimizer: str, timed: str, precision: str = "fp32") -> list[Case]:
    return [Case(optimizer, timed, dim=64, distribution="zipf", examples=2048, bag=20, precision=precision)]


def _updater(optimizer: str) -> list[Case]:
    return [Case(optimizer, "updater", size) for size in (100_000, 10_000_000)]


WORKS = {
    "group": Work("26 tables, Adagrad", ("fbgemm",), _group("adagrad")),
    "group_rowwise": Work("26 tables, row-wise Adagrad", ("fbgemm",), _group("rowwise")),
    "bags": Work("Bags, Adagrad", ("fbgemm",), _bags("adagrad", "both")),
    "bags_rowwise": Work("Bags, row-wise Adagrad", ("fbgemm",), _bags("rowwise", "both")),
    "bags_read": Work("Bags, read-only", ("fbgemm",), _bags("sgd", "lookup")),
    "bags_int8": Work("Bags from an int8 export", ("fbgemm",), _bags("sgd", "lookup", "int8")),
    "adagrad": Work("Adagrad update", ("fbgemm", "tensorflow"), _one_table("adagrad", "update")),
    "ftrl": Work("Ftrl update", ("tensorflow",), _one_table("ftrl", "update")),
    "adam": Work("LazyAdam update", ("pytorch",), _one_table("adam", "update")),
    "sgd": Work("SGD lookup and update", ("pytorch", "fbgemm", "tensorflow"), _one_table("sgd", "both")),
    "dense_adam": Work("Dense Adam by bind", ("pytorch",), [Case("adam", "dense", 10_000_000)]),
    "updater_adam": Work("Adam as a DL4J updater", ("dl4j",), _updater("adam")),
    "updater_adagrad": Work("Adagrad as a DL4J updater", ("dl4j",), _updater("adagrad")),
}
