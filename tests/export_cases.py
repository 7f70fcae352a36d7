"""Tables to export, and a reader of exports that follows docs/formats.md with no mxbridge."""

import time

import numpy as np
from safetensors.numpy import load_file

import mxbridge as mx

PRECISIONS = ["fp32", "fp16", "int8"]


def table_of(keys, rows, **settings):
    rows = np.asarray(rows, np.float32)
    table = mx.create_table(rows.shape[1], mx.optimizers.lazy_adam.create_hash_optimizer(), **settings)
    table.assign(keys, rows)
    return table


def random_table(rows, dim, seed=0, **settings):
    random = np.random.default_rng(seed)
    keys = np.append(random.integers(-(2**63), 2**63, rows - 3), [0, -(2**63), 2**63 - 1])
    return table_of(keys, random.normal(size=(rows, dim)), **settings)


def decoded(path, prefix=""):
    """The keys in ascending order, and their float32 rows."""
    tensors = load_file(path)
    keys, rows = tensors[prefix + "keys"], tensors[prefix + "weights"].astype(np.float32)
    if (scaling := tensors.get(prefix + "scale_offset")) is not None:
        rows = rows * scaling[:, :1] + scaling[:, 1:]
    order = np.argsort(keys)
    return keys[order], rows[order]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
