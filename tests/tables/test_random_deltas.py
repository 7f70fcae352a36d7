"""Seeded runs of every operation, in which a base and its deltas always equal a full save."""

import numpy as np
import pytest

import mxbridge as mx
from cases import FACTORIES, optimizer
from file_contents import read, replay

SETTINGS = [
    {},
    {"access_threshold": 3, "padding_keys": [-1, 7]},
    {"max_rows": 0.2},
    {"max_rows": 0.15, "access_threshold": 2, "padding_keys": [-1]},
    {"idle_steps": 3, "access_threshold": 2},
    {"idle_steps": 16, "max_rows": 0.3, "max_bytes": 1 << 24},
]
OPERATIONS = {"lookup": 5, "update": 3, "step": 6, "held": 4, "assign": 1, "remove": 2, "idle": 1, "keep": 0.5}


class Driver:
    """Applies operations to one table. It holds addresses from a lookup to its update, across any saves between."""

    def __init__(self, table):
        self.table, self.held = table, None

    def run(self, operation, keys, values, number):
        table = self.table
        match operation:
            case "lookup":
                self.held = table.addresses(keys), keys
                return table.lookup(self.held[0]).tobytes()
            case "held" if self.held:
                (addresses, keys), self.held = self.held, None
                table.apply_gradients(addresses, np.resize(values, (len(keys), 2)))
            case "update":
                table.apply_gradients(keys, values)
            case "step":
                table.apply_gradients(keys, table.lookup(keys) + values)
            case "assign":
                table.assign(keys[::3], values[::3])
            case "remove":
                return table.remove(keys)
            case "idle":
                return table.evict(idle_steps=1 + number % 6)
            case "keep":
                return table.evict(keep=len(table) * (number % 5) // 4)
        return table.stats()["evicted"]

    def hand_over(self, table):
        successor = Driver(table)
        successor.held = self.held and (table.addresses(self.held[1]), self.held[1])
        return successor


def draw(random, universe):
    shares = np.array(list(OPERATIONS.values()))
    keys = (universe * random.random(random.integers(universe // 8)) ** 2).astype(np.int64) - 1
    operation = random.choice(list(OPERATIONS), p=shares / shares.sum())
    return operation, keys, random.normal(size=(len(keys), 2)), int(random.integers(100))


def run(seed, universe, rounds, folder):
    """Returns the names of the tensors that its deltas had."""
    random = np.random.default_rng(seed)
    settings = dict(SETTINGS[seed % len(SETTINGS)])
    if "max_rows" in settings:
        settings["max_rows"] = int(settings["max_rows"] * universe)
    module = list(FACTORIES)[seed % len(FACTORIES)]
    trainer, unbroken = (Driver(mx.create_table(2, optimizer(module), seed=seed, **settings)) for _ in range(2))
    chain, tensors, replica = [], set(), None
    for number in range(rounds):
        for _ in range(random.integers(6)):
            operation = draw(random, universe)
            assert trainer.run(*operation) == unbroken.run(*operation)
        if not chain or random.random() < 0.1:
            chain = [folder / f"base-{number}"]
            trainer.table.save(chain[0])
            replica = mx.load_table(chain[0])
            continue
        chain.append(folder / f"delta-{number}")
        trainer.table.save_delta(chain[-1])
        tensors |= read(chain[-1])[1].keys()
        replica.apply_delta(chain[-1])
        match random.integers(4):
            case 0:  # the job is restarted
                trainer = trainer.hand_over(mx.load_table(chain[0], deltas=chain[1:]))
            case 1:  # or its replica takes over
                trainer, replica = trainer.hand_over(replica), trainer.table
        unbroken.table.save(folder / "full")
        expected = replay(folder / "full")
        assert replay(*chain) == expected
        replica.save(folder / "merged")
        assert replay(folder / "merged") == expected
        if random.random() < 0.2:
            chain = [(folder / "merged").rename(folder / f"merged-{number}")]
    return tensors


@pytest.mark.parametrize("seed", range(12))
def test_a_base_and_its_deltas_equal_a_full_save_and_train_on_alike(seed, tmp_path):
    assert "removed_keys" in run(seed, 200, 25, tmp_path)


@pytest.mark.parametrize("seed", [0, 3, 4, 5])
def test_so_do_batches_that_use_threads_and_overflow_the_log(seed, tmp_path, threads):
    threads(3)
    assert {"removed_keys", "kept_keys"} <= run(seed, 24_000, 10, tmp_path)
