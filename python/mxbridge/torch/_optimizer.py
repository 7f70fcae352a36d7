"""The optimizer of a model's tables, and clipping."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from mxbridge._checks import real
from mxbridge._jvm.classes import GradientBridges
from mxbridge.torch._gradients import Gradients, TrainedTable
from mxbridge.torch._modules import required_tables_of, tables_of


class SparseOptimizer(torch.optim.Optimizer):
    """Steps every table in a model, each by its own optimizer's formula.

    ``backward`` only collects gradients. :meth:`step` applies their sum as one step, and uses them up.

    ``param_groups`` has a group for each table, with its ``name`` and its ``lr``, which starts as the table's rate. If
    that is a schedule of its own, ``lr`` multiplies it and starts at 1. Slots and step counts are the tables', so they
    are saved with the model.

    Examples:
        >>> import torch
        >>> import mxbridge as mx
        >>> import mxbridge.torch as mxt
        >>> users = mxt.Embedding(2, mx.optimizers.gradient_descent.create_hash_optimizer(0.5))
        >>> users.table.assign([7], [[1, 2]])
        >>> sparse = mxt.SparseOptimizer(users)
        >>> users(torch.tensor([7])).sum().backward()
        >>> sparse.step()
        >>> users.table.lookup(7).tolist()
        [0.5, 1.5]
    """

    def __init__(self, model: nn.Module) -> None:
        tables = required_tables_of(model)
        groups = [
            {"params": [_TableParameter(each)], "name": name, "lr": GradientBridges().first_rate(each.table._java)}
            for name, each in tables.items()
        ]
        super().__init__(groups, {"lr": groups[0]["lr"]})
        self._adopt()
        if isinstance(model, nn.parallel.DistributedDataParallel) and model.process_group.size() > 1:
            for name in (name for name, each in tables.items() if each.ranks.size == 1):
                warnings.warn(
                    f"table '{name}' has no process_group, so each rank will train a different copy of it", stacklevel=2
                )

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Takes one step of each table that has a gradient. If any table on any rank refuses it, none changes."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self._gradients.step([float(group["lr"]) for group in self.param_groups])
        return loss

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def zero_grad(self, set_to_none: bool = True) -> None:
        """Discards the gradients collected since the last step."""
        self._gradients.clear()

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Refused: dense parameters need an optimizer of their own."""
        if hasattr(self, "_gradients"):
            raise ValueError("a SparseOptimizer steps only its model's tables: give parameters to one of torch.optim")
        super().add_param_group(param_group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._adopt()

    def _adopt(self) -> None:
        tables = {group["name"]: group["params"][0].trained for group in self.param_groups}
        self._gradients = Gradients(tables)
        for each in tables.values():
            each.optimizers.add(self)


class _TableParameter(Tensor):
    """Stands for a table in ``param_groups``, and is its own ``grad``. It holds no values.

    ``GradScaler`` reaches gradients through one function, which is passed on to the tables from here. So with sharded
    tables all ranks find an overflow together, and keep one scale.
    """

    trained: TrainedTable

    def __new__(cls, trained: TrainedTable) -> _TableParameter:
        parameter = torch.empty(0, device="cpu").as_subclass(cls)
        parameter.trained = trained
        return parameter

    @property
    def grad(self) -> _TableParameter:  # type: ignore[override]
        return self

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch._amp_foreach_non_finite_check_and_unscale_:
            return _unscale(*args)
        name = getattr(func, "__name__", "")
        if "norm" in name or (name.endswith("_") and not name.endswith("__")):
            raise TypeError(f"a table's gradient is no tensor, so {name} cannot reach it: see mxbridge.torch")
        with torch._C.DisableTorchFunctionSubclass():
            return func(*args, **(kwargs or {}))

    def __deepcopy__(self, memo: dict[int, Any]) -> _TableParameter:
        return _TableParameter(copy.deepcopy(self.trained, memo))

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return repr(self.trained.table)


def _unscale(parameters: list[_TableParameter], found_inf: Tensor, inverse_scale: Tensor) -> None:
    gradients = Gradients({str(at): each.trained for at, each in enumerate(parameters)})
    if gradients.are_finite():
        gradients.scale(inverse_scale.item())
    else:
        found_inf.fill_(1)
        gradients.clear()  # the step will be skipped, and model.zero_grad() would not reach them


@torch.compiler.disable  # type: ignore[untyped-decorator]
def clip_grad_norm_(
    model: nn.Module, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False
) -> Tensor:
    """As PyTorch's own, over a model's parameters and tables together. It is collective if tables are sharded.

    A key's gradients are summed before the norm is taken, as they are in a dense ``nn.Embedding``.

    Returns:
        The norm before clipping.
    """
    gradients, limit, order = Gradients(tables_of(model)), real(max_norm, "max_norm"), float(norm_type)
    if not (limit >= 0 and order > 0):
        raise ValueError(f"max_norm must be at least 0 and norm_type above 0, got {max_norm} and {norm_type}")
    dense = [parameter.grad for parameter in model.parameters() if parameter.grad is not None]
    norms = [torch.linalg.vector_norm(g.coalesce().values() if g.is_sparse else g, order) for g in dense if g.numel()]
    parts = torch.tensor([gradients.norm(order), *map(float, norms)], dtype=torch.float64, device="cpu")
    total = float(torch.linalg.vector_norm(parts, order))
    if error_if_nonfinite and not math.isfinite(total):
        raise RuntimeError(f"the gradients' norm of order {norm_type} is {total}, so they cannot be clipped")
    if not (factor := limit / (total + 1e-6)) >= 1:
        gradients.scale(factor)
        for gradient in dense:
            gradient.detach().mul_(factor)
    return torch.tensor(total, dtype=torch.float32, device="cpu")
