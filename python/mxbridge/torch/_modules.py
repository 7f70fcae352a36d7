"""The modules. Each is a table group, and the first two are the group of one table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch._dynamo import OptimizedModule

from mxbridge._checks import flag, integer, wrong_type
from mxbridge._jvm.buffers import as_keys
from mxbridge._tables.group import TableGroup
from mxbridge._tables.jagged import java_combiner
from mxbridge._tables.table import Table, create_table
from mxbridge.optimizers._optimizer import Optimizer
from mxbridge.torch import _state
from mxbridge.torch._gradients import TrainedTable
from mxbridge.torch._lookup import Lookups
from mxbridge.torch._passes import is_recorded
from mxbridge.torch._ranks import Ranks

_Module = TypeVar("_Module", bound="TableModule")
_Batch = tuple[Any, Mapping[str, Any] | None]
_ONLY = "table"
# DistributedDataParallel and torch.compile hold a model under these names, which a save must not depend on.
_WRAPPED = {nn.parallel.DistributedDataParallel: "module", OptimizedModule: "_orig_mod"}


class TableModule(nn.Module):
    """What the modules share: a group of tables, with PyTorch's modes, types and ``state_dict``."""

    def __init__(self, group: TableGroup, process_group: Any) -> None:
        super().__init__()
        self._lookups = Lookups(group, Ranks.of(process_group))
        self._frozen = False
        self._dtype = torch.float32

    def requires_grad_(self: _Module, requires_grad: bool = True) -> _Module:
        """With False, lookups change nothing and collect no gradients. Call it on this module, and not on a parent."""
        self._frozen = not flag(requires_grad, "requires_grad")
        return super().requires_grad_(requires_grad)

    def _look_up(self, read: Callable[[], _Batch], concat: bool = False) -> Sequence[Tensor]:
        lookups = self._lookups
        train = self.training and not self._frozen and is_recorded()
        with lookups.ranks.together(lookups.describe(train)):
            if train:
                lookups.require_optimizer()
            batch, weights = read()
            call, learned = lookups.prepare(batch, {} if weights is None else weights, flag(concat, "concat"))
        rows = lookups.run(call, learned, train, torch.is_grad_enabled() and not self._frozen)
        device = _device_of(batch[next(iter(lookups.features))])
        if device.type == "cpu" and self._dtype is torch.float32:
            return rows
        return [each.to(device, self._dtype) for each in rows]

    def _apply(self: _Module, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> _Module:
        """``double()`` and the like change the type of the output. The tables stay float32, and on the CPU."""
        self._dtype = fn(torch.empty(0, dtype=self._dtype, device="cpu")).dtype
        return super()._apply(fn, recurse)  # type: ignore[no-any-return,no-untyped-call]

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        for feature, trained in self._lookups.tables.items():
            destination.update({f"{prefix}{feature}.{name}": t for name, t in _state.to_tensors(trained).items()})

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        rest = dict(state_dict)
        for feature, trained in self._lookups.tables.items():
            keys = {name: f"{prefix}{feature}.{name}" for name in _state.tensor_names(trained)}
            tensors = {name: rest.pop(key) for name, key in keys.items() if key in rest}
            missing = [key for name, key in keys.items() if name not in tensors]
            missing_keys += missing
            try:
                if tensors and missing:
                    raise ValueError(f"it lacks {missing}, so it is cut or was saved with another optimizer")
                if tensors:
                    _state.from_tensors(trained, tensors)
            except ValueError as error:
                error_msgs.append(f"table '{prefix}{feature}' was not loaded: {error}")
        super()._load_from_state_dict(rest, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)


class _OneTable(TableModule):
    def __init__(self, table: Table, mode: str | None, process_group: Any) -> None:
        if mode is not None:
            java_combiner(mode, "mode")
        if not isinstance(table, Table):
            raise wrong_type("table", "the result of create_table or load_table", table)
        super().__init__(TableGroup({_ONLY: table}, combiners=None if mode is None else {_ONLY: mode}), process_group)

    @property
    def table(self) -> Table:
        """The table or, with a process group, this rank's shard of it."""
        return self._lookups.group.features[_ONLY]

    @property
    def embedding_dim(self) -> int:
        """The number of weights in a row."""
        return self.table.dim

    def extra_repr(self) -> str:
        """The table, as a printed model shows it."""
        return repr(self.table)


class Embedding(_OneTable):
    """``nn.Embedding`` with no vocabulary: any int64 is an id, and gets its row when training first meets it.

    Args:
        dim: The weights in a row.
        optimizer: From :mod:`mxbridge.optimizers`. A :class:`SparseOptimizer` takes its steps.
        padding_idx: An id that reads zeros and is never stored. A negative one is just that id.
        process_group: Splits the table by key over these ranks, which then all make each call.
        **table_settings: Those of :func:`mxbridge.create_table`. Give each table its own ``name``.

    Examples:
        >>> import torch
        >>> import mxbridge as mx
        >>> import mxbridge.torch as mxt
        >>> users = mxt.Embedding(8, mx.optimizers.adagrad.create_hash_optimizer(0.1), name="users")
        >>> sparse = mxt.SparseOptimizer(users)
        >>> users(torch.tensor([[7, -3, 2**62]])).shape
        torch.Size([1, 3, 8])
    """

    def __init__(
        self,
        dim: int,
        optimizer: Optimizer,
        *,
        padding_idx: int | None = None,
        process_group: Any = None,
        **table_settings: Any,
    ) -> None:
        super().__init__(_new_table(dim, optimizer, padding_idx, table_settings), None, process_group)

    @classmethod
    def from_table(cls, table: Table, *, process_group: Any = None) -> Embedding:
        """A module over an existing table, which others may share."""
        module = cls.__new__(cls)
        _OneTable.__init__(module, table, None, process_group)
        return module

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, input: Tensor) -> Tensor:
        """Returns the rows of ids of any shape, with one more axis."""
        return self._look_up(lambda: ({_ONLY: input}, None))[0]


class EmbeddingBag(_OneTable):
    """``nn.EmbeddingBag`` with no vocabulary. The other arguments are those of :class:`Embedding`.

    Args:
        mode: ``"sum"``; ``"mean"``, which divides by the sum of the weights; or ``"sqrtn"``, which divides by the root
            of the sum of their squares.
        include_last_offset: Whether ``offsets`` also has the end of the last bag.

    Examples:
        >>> import torch
        >>> import mxbridge as mx
        >>> import mxbridge.torch as mxt
        >>> tags = mxt.EmbeddingBag(8, mx.optimizers.adagrad.create_hash_optimizer(0.1), name="tags")
        >>> sparse = mxt.SparseOptimizer(tags)
        >>> tags(torch.tensor([5, 9, 4]), offsets=torch.tensor([0, 2])).shape
        torch.Size([2, 8])
    """

    def __init__(
        self,
        dim: int,
        optimizer: Optimizer,
        *,
        mode: str = "mean",
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        process_group: Any = None,
        **table_settings: Any,
    ) -> None:
        super().__init__(_new_table(dim, optimizer, padding_idx, table_settings), mode, process_group)
        self.include_last_offset = flag(include_last_offset, "include_last_offset")

    @classmethod
    def from_table(
        cls, table: Table, *, mode: str = "mean", include_last_offset: bool = False, process_group: Any = None
    ) -> EmbeddingBag:
        """A module over an existing table, which others may share."""
        module = cls.__new__(cls)
        _OneTable.__init__(module, table, mode, process_group)
        module.include_last_offset = flag(include_last_offset, "include_last_offset")
        return module

    @property
    def mode(self) -> str:
        """How a bag's rows are combined."""
        return self._lookups.group.combiners[_ONLY]

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None) -> Tensor:
        """Returns a row for each bag.

        Args:
            input: A matrix with a bag in each row, or a vector of ids.
            offsets: For a vector, where each bag starts.
            per_sample_weights: Shaped as ``input``. They get gradients, in any mode.
        """
        return self._look_up(lambda: self._read(input, offsets, per_sample_weights))[0]

    def _read(self, ids: Tensor, offsets: Tensor | None, weights: Tensor | None) -> _Batch:
        if not isinstance(ids, Tensor):
            raise wrong_type("input", "a tensor", ids)
        if ids.ndim != (2 if offsets is None else 1):
            raise ValueError(
                "input must be a matrix with no offsets, or a vector with them, "
                f"got shape {tuple(ids.shape)} with{'out' if offsets is None else ''} offsets"
            )
        if weights is not None and weights.shape != ids.shape:
            raise ValueError(f"per_sample_weights must have shape {tuple(ids.shape)}, got {tuple(weights.shape)}")
        if offsets is not None and offsets.ndim == 1 and not self.include_last_offset:
            offsets = torch.cat([offsets, offsets.new_tensor([len(ids)])])
        return {_ONLY: ids if offsets is None else (ids, offsets)}, None if weights is None else {_ONLY: weights}


class EmbeddingCollection(TableModule):
    """All the features of a :class:`mxbridge.TableGroup`, with one call to Java forward and one backward.

    Args:
        group: The features, their tables and their combiners.
        process_group: Splits every table by key over these ranks, which then all make each call.

    Examples:
        >>> import torch
        >>> import mxbridge as mx
        >>> import mxbridge.torch as mxt
        >>> items = mx.create_table(4, mx.optimizers.adagrad.create_hash_optimizer(0.1))
        >>> group = mx.TableGroup({"item": items, "history": items}, combiners={"history": "mean"})
        >>> features = mxt.EmbeddingCollection(group)
        >>> sparse = mxt.SparseOptimizer(features)
        >>> features({"item": torch.tensor([4, 5]), "history": torch.tensor([[5, 9], [4, 6]])}, concat=True).shape
        torch.Size([2, 8])
    """

    def __init__(self, group: TableGroup, process_group: Any = None) -> None:
        if not isinstance(group, TableGroup):
            raise wrong_type("group", "an mxbridge.TableGroup", group)
        super().__init__(group, process_group)

    @property
    def group(self) -> TableGroup:
        """The group. With a process group, its tables are this rank's shards."""
        return self._lookups.group

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, batch: Any, concat: bool = False, *, weights: Mapping[str, Any] | None = None) -> Any:
        """Returns each feature's rows by name or, with ``concat``, side by side in one ``[examples, Σ dim]`` matrix.

        Args:
            batch: ``{feature: ids}``, or anything else that the group takes. Bags are a matrix, or
                ``(values, offsets)`` with one more offset than bags.
            concat: Needs one id or one bag of each feature for each example.
            weights: For some features that are bags, a weight for each id. Tensors get gradients.
        """
        rows = self._look_up(lambda: (batch, weights), concat)
        return rows[0] if concat else dict(zip(self.group.features, rows, strict=True))

    def extra_repr(self) -> str:
        """The group, as a printed model shows it."""
        return repr(self.group)


def tables_of(model: nn.Module) -> dict[str, TrainedTable]:
    """Each of a model's tables once, under the first name that its ``state_dict`` has for it."""
    if not isinstance(model, nn.Module):
        raise wrong_type("model", "the nn.Module itself, since tables are not among its parameters", model)
    names: dict[TrainedTable, str] = {}
    for name, trained in _walk(model, ""):
        names.setdefault(trained, name)
    return {name: trained for trained, name in names.items()}


def required_tables_of(model: nn.Module) -> dict[str, TrainedTable]:
    if not (tables := tables_of(model)):
        raise ValueError(f"{type(model).__name__} has no Embedding, EmbeddingBag or EmbeddingCollection of mxbridge's")
    return tables


def _walk(module: nn.Module, prefix: str) -> Iterator[tuple[str, TrainedTable]]:
    if isinstance(module, TableModule):
        yield from ((prefix + feature, trained) for feature, trained in module._lookups.tables.items())
    wrapped = next((name for kind, name in _WRAPPED.items() if isinstance(module, kind)), None)
    for name, child in module.named_children():
        yield from _walk(child, prefix if name == wrapped else f"{prefix}{name}.")


def _new_table(dim: int, optimizer: Optimizer, padding_idx: int | None, settings: dict[str, Any]) -> Table:
    if padding_idx is not None:
        others = as_keys(list(settings.get("padding_keys", ())), "padding_keys").ravel().tolist()
        settings = {**settings, "padding_keys": [integer(padding_idx, "padding_idx"), *others]}
    return create_table(dim, optimizer, **settings)


def _device_of(feature: object) -> torch.device:
    ids = feature[0] if isinstance(feature, tuple) else feature
    return ids.device if isinstance(ids, Tensor) else torch.device("cpu")
