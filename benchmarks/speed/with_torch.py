"""PyTorch and FBGEMM, each in the fastest form that we know."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import torch

from speed.workload import ACCUMULATOR, BATCH, RATE, Case, Contender


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "fbgemm-gpu-cpu")}


def pytorch(case: Case) -> Contender:
    weights, grads = _tensors(case)

    def read(rows: Any) -> Any:
        return weights.numpy()[rows]

    if case.work == "dense_adam":
        weights.grad = grads
        fused = torch.optim.Adam([weights], RATE, fused=True)
        return Contender(lambda rows: None, lambda _: fused.step(), read)
    if case.work == "sgd":  # several times faster than nn.Embedding with optim.SGD, though it sums no repeats first

        def look_up_and_update(rows: torch.Tensor) -> None:
            weights.index_select(0, rows)
            weights.index_add_(0, rows, grads, alpha=-RATE)

        return Contender(torch.from_numpy, look_up_and_update, read)

    sparse_adam = torch.optim.SparseAdam([weights], RATE)

    def prepare(rows: Any) -> None:
        weights.grad = torch.sparse_coo_tensor(
            torch.from_numpy(rows)[None], grads, weights.shape, check_invariants=False
        )

    return Contender(prepare, lambda _: sparse_adam.step(), read)


def fbgemm(case: Case) -> Contender:
    from fbgemm_gpu import split_table_batched_embeddings_ops_training as ops

    initial, grads = _tensors(case)
    table = ops.SplitTableBatchedEmbeddingBagsCodegen(
        [(case.rows, case.dim, ops.EmbeddingLocation.HOST, ops.ComputeDevice.CPU)],
        optimizer=ops.OptimType.EXACT_SGD if case.work == "sgd" else ops.OptimType.EXACT_ADAGRAD,
        learning_rate=RATE,
        eps=0.0,
    )
    [weights] = table.split_embedding_weights()
    weights.copy_(initial)
    for (accumulator,) in table.split_optimizer_states():
        accumulator.fill_(ACCUMULATOR)
    offsets = torch.arange(BATCH + 1)

    def read(rows: Any) -> Any:
        return weights.numpy()[rows]

    if case.work == "sgd":
        return Contender(torch.from_numpy, lambda rows: table(rows, offsets).backward(grads), read)
    # It updates inside backward, so the forward pass is needed, but is not timed.
    return Contender(lambda rows: table(torch.from_numpy(rows), offsets), lambda out: out.backward(grads), read)


def _tensors(case: Case) -> tuple[torch.Tensor, torch.Tensor]:
    torch.set_num_threads(case.threads)
    return torch.tensor(case.initial_weights()), torch.tensor(case.gradients())
