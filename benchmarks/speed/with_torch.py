"""PyTorch and FBGEMM, each in the fastest form that we know."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import torch

from speed.workload import ACCUMULATOR, RATE, Case, Contender, keys_of


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "fbgemm-gpu-cpu", "pandas")}


def pytorch(case: Case) -> Contender:
    weights, grads = _tensors(case)

    def read(rows: Any) -> Any:
        return weights.numpy()[rows]

    if case.timed == "dense":
        weights.grad = grads
        fused = torch.optim.Adam([weights], RATE, fused=True)
        return Contender(lambda rows: None, lambda _: fused.step(), read)
    if case.optimizer == "sgd":  # several times as fast as nn.Embedding with optim.SGD

        def look_up_and_update(rows: torch.Tensor) -> torch.Tensor:
            found = weights.index_select(0, rows)
            weights.index_add_(0, rows, grads, alpha=-RATE)
            return found

        return Contender(torch.from_numpy, look_up_and_update, read)

    sparse_adam = torch.optim.SparseAdam([weights], RATE)

    def prepare(rows: Any) -> None:
        weights.grad = torch.sparse_coo_tensor(
            torch.from_numpy(rows)[None], grads, weights.shape, check_invariants=False
        )

    return Contender(prepare, lambda _: sparse_adam.step(), read)


def fbgemm(case: Case) -> Contender:
    from fbgemm_gpu import split_table_batched_embeddings_ops_training as ops

    if case.timed == "lookup":
        return _fbgemm_inference(case)
    initial, grads = _tensors(case)
    kinds = {"sgd": "EXACT_SGD", "adagrad": "EXACT_ADAGRAD", "rowwise": "EXACT_ROWWISE_ADAGRAD"}
    tables = ops.SplitTableBatchedEmbeddingBagsCodegen(
        [(case.rows, case.dim, ops.EmbeddingLocation.HOST, ops.ComputeDevice.CPU)] * case.tables,
        optimizer=ops.OptimType[kinds[case.optimizer]],
        learning_rate=RATE,
        eps=0.0,
    )
    for weights, own in zip(tables.split_embedding_weights(), initial.split(case.rows), strict=True):
        weights.copy_(own)
    for (accumulator,) in tables.split_optimizer_states():
        accumulator.fill_(ACCUMULATOR)
    offsets = torch.arange(case.tables * case.examples + 1) * case.bag

    def prepare(rows: Any) -> torch.Tensor:
        return torch.from_numpy(rows % case.rows)

    def look_up_and_update(rows: torch.Tensor) -> torch.Tensor:
        found = tables(rows, offsets)
        found.backward(grads)
        return found.detach()

    def read(rows: Any) -> Any:
        return torch.cat(tables.split_embedding_weights()).numpy()[rows]

    if case.timed == "both":
        return Contender(prepare, look_up_and_update, read)
    # It updates inside backward, so the forward pass is needed, but is not timed.
    return Contender(lambda rows: tables(prepare(rows), offsets), lambda out: out.backward(grads), read)


def id_map(case: Case) -> Contender:
    """Turns all the tables' keys into row numbers, in one call."""
    index = pd.Index(keys_of(np.arange(case.tables * case.rows)))
    return Contender(keys_of, index.get_indexer)


def _fbgemm_inference(case: Case) -> Contender:
    from fbgemm_gpu import split_table_batched_embeddings_ops_inference as ops

    initial, _ = _tensors(case)
    table = ops.IntNBitTableBatchedEmbeddingBagsCodegen(
        [("", case.rows, case.dim, ops.SparseType[case.precision.upper()], ops.EmbeddingLocation.HOST)],
        device="cpu",
        output_dtype=ops.SparseType.FP32,
    )
    table.initialize_weights()
    [(values, scales)] = table.split_embedding_weights()
    if case.precision == "fp32":
        values.copy_(initial.view(torch.uint8))
    else:
        low, high = initial.aminmax(dim=1, keepdim=True)
        values.copy_(((initial - low) * 255 / (high - low)).round())
        scales.copy_(torch.cat([(high - low) / 255, low], 1).half().view(torch.uint8))
    offsets = torch.arange(case.examples + 1, dtype=torch.int32) * case.bag
    return Contender(lambda rows: torch.from_numpy(rows).int(), lambda rows: table(rows, offsets))


def _tensors(case: Case) -> tuple[torch.Tensor, torch.Tensor]:
    torch.set_num_threads(case.threads)
    return torch.tensor(case.initial_weights()), torch.tensor(case.gradients())
