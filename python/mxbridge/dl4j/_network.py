"""A DL4J network that is fed from Python."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxbridge._checks import FilePath, at_least, flag, for_each, wrong_type
from mxbridge._errors import DivergenceError
from mxbridge._jvm.buffers import address
from mxbridge._jvm.classes import NetworkHandle, NetworkHandles
from mxbridge._jvm.files import interruptible
from mxbridge._jvm.lifecycle import release_with
from mxbridge._tables.table import Table
from mxbridge.dl4j._evaluation import Evaluation, Patience, figure_names
from mxbridge.dl4j._feed import Batch, Feed, aligned, sliced
from mxbridge.dl4j._ports import Arrays, Port
from mxbridge.optimizers._rates import Rates, java_rate

_INFERENCE_BATCH = 256


class Network:
    """A ``MultiLayerNetwork`` or ``ComputationGraph``, with the optimizers bound to its weights.

    Args:
        conf: What a DL4J builder's ``build()`` returns. It is copied, so it can start any number of networks. A Java
            network, as transfer learning gives, is taken over as it is.

    Attributes:
        history: The loss of each step that this object has fitted.
        validation_history: What :meth:`evaluate` gave after each epoch that had ``validation_data``.

    Examples:
        >>> import numpy as np
        >>> import mxbridge as mx
        >>> from mxbridge.dl4j import Activation, Network, NeuralNetConfiguration, OutputLayer
        >>> adagrad = mx.optimizers.adagrad.create_hash_optimizer(0.5)
        >>> layer = OutputLayer.Builder().nIn(2).nOut(2).activation(Activation.SOFTMAX).build()
        >>> net = Network(NeuralNetConfiguration.Builder().seed(1).updater(adagrad).list().layer(layer).build())
        >>> x, y = np.eye(2), np.array([1, 0])
        >>> losses = net.fit((x, y), epochs=20)
        >>> net.predict(x).argmax(axis=1).tolist()
        [1, 0]
    """

    def __init__(self, conf: object) -> None:
        if not (isinstance(conf, NetworkHandle) or hasattr(conf, "getClass")):
            raise wrong_type("conf", "a DL4J configuration or network", conf)
        self._handle = NetworkHandles().of(conf)
        release_with(self, self._handle)
        dtype = np.dtype(np.float64 if self._handle.is_double() else np.float32)
        self._ports = [
            Port(p.name(), p.role(), dtype, p.bound(), p.target(), p.channels_last()) for p in self._handle.ports()
        ]
        self._inputs = [port for port in self._ports if port.is_input]
        self._outputs = self._ports[len(self._inputs) :]
        self.history: list[float] = []
        self.validation_history: list[dict[str, float]] = []

    def __repr__(self) -> str:
        return f"Network({self._handle.kind()}, params={len(self.params)}, step={self.step})"

    def __reduce__(self) -> Any:
        raise TypeError("a Network cannot be copied or pickled: use save and load, or MxNetworks.copy(network.java)")

    @property
    def java(self) -> Any:
        """The DL4J network itself."""
        return self._handle.share()

    @property
    def step(self) -> int:
        """How many batches the network has been fitted on, before any saving too."""
        return self._handle.iteration()

    @property
    def params(self) -> NDArray[Any]:
        """DL4J's flat vector of parameters. It is a view: it follows training, and writing to it changes the model."""
        return _view(self._handle.params())

    @property
    def tables(self) -> dict[str, Table]:
        """The hash layers' live tables, by their names or else their layers'."""
        return {name: Table(table, owner=self) for name, table in self._handle.tables().items()}

    def fit(
        self,
        data: Any,
        *,
        epochs: int = 1,
        batch_size: int = 32,
        steps: int | None = None,
        shuffle: bool = True,
        progress: bool | None = None,
        validation_data: Any = None,
        patience: int | None = None,
        monitor: str = "loss",
    ) -> list[float]:
        """Trains, and returns the loss of each step.

        Args:
            data: One array for each input and then one for each output's labels, as in ``(x, y)``; the same as a
                dict or a table, by the names in a graph; or an iterable of batches in any of those forms.
                Labels may be class numbers. Any array may be :class:`Masked`, and a sequence or bag layer takes lists.
            epochs: How many passes to make.
            batch_size: How many rows of the arrays make a step. The last batch of a pass may be shorter.
            steps: How many batches make an epoch, in place of a pass. An endless generator needs it.
            shuffle: Whether each pass over arrays takes a new order, which follows from the configuration's seed.
                Without it, DL4J reads arrays of its own type in place; with it, each batch is gathered.
            progress: Whether to show a bar on stderr. The default shows it on a terminal or in a notebook.
            validation_data: In the forms of ``data``. It is evaluated after each epoch, into ``validation_history``.
            patience: Stops once this many epochs in a row have not improved on the best. Then, or when the epochs run
                out, the network goes back to its best one, with its tables, slots and step.
            monitor: Which of :meth:`evaluate`'s figures decides that.
        """
        from tqdm.auto import tqdm

        at_least(1, epochs, "epochs")
        at_least(1, batch_size, "batch_size")
        if steps is not None:
            at_least(1, steps, "steps")
        feed = Feed(data, self._ports, batch_size, self._shuffler if flag(shuffle, "shuffle") else None)
        batches_by_epoch = feed.epochs(epochs, steps)
        checks = None
        if validation_data is not None:
            checks = Feed(validation_data, self._ports, max(batch_size, _INFERENCE_BATCH), None).epochs(epochs, None)
        stopping = self._patience(patience, monitor, validated=checks is not None)
        per_epoch = steps or feed.length()
        start = len(self.history)
        hidden = None if progress is None else not flag(progress, "progress")
        validated = ""
        try:
            with tqdm(total=per_epoch and per_epoch * epochs, unit="step", disable=hidden) as bar:
                for batches in batches_by_epoch:
                    self._handle.start_epoch()
                    for batch in batches:
                        bar.set_postfix_str(f"loss={self._fit(batch):.4g}{validated}", refresh=False)
                        bar.update()
                    self._handle.end_epoch()
                    if checks is not None:
                        self.validation_history.append(figures := self._evaluate(next(checks)))
                        validated = f", validation {monitor}={figures[monitor]:.4g}"
                        if stopping and stopping.improves(figures):
                            self._handle.mark()
                        elif stopping and stopping.is_spent:
                            break
            if stopping:
                self._handle.rewind()
        finally:
            if stopping:
                self._handle.unmark()
        return self.history[start:]

    def evaluate(self, data: Any, *, batch_size: int = _INFERENCE_BATCH) -> dict[str, float]:
        """Measures the network on labelled data, in any form that :meth:`fit` takes. It changes nothing.

        The result has the mean ``loss`` of an example, with no penalties. Each output adds what suits its loss:
        ``accuracy`` for classes, ``accuracy`` and ``auc`` for binary labels, and ``rmse`` for numbers. Where there are
        several outputs, those are named as in ``"clicked/auc"``. Masked labels do not count, and a figure that the
        labels leave undefined is NaN.
        """
        at_least(1, batch_size, "batch_size")
        return self._evaluate(next(Feed(data, self._ports, batch_size, None).epochs(1, None)))

    def predict(self, x: Any, *, batch_size: int = _INFERENCE_BATCH) -> Any:
        """The network's output for each row, or a list of them where a graph has several. It changes nothing.

        Args:
            x: An array, or for a graph with several inputs a list, dict or table of them.
            batch_size: How many rows go through the network at once, which bounds its memory.
        """
        at_least(1, batch_size, "batch_size")
        arrays = aligned(x, self._inputs)
        if not len(arrays[0]):
            raise ValueError("x has no examples")
        batches = (_converted(batch, self._inputs) for batch in sliced(arrays, batch_size))
        pieces = zip(*map(self._predict, batches), strict=True)
        outputs = [np.concatenate(piece) for piece in pieces]
        return outputs[0] if len(outputs) == 1 else outputs

    def save(self, path: FilePath) -> None:
        """Writes a zip in ``ModelSerializer``'s format, and any hash tables beside it, as ``path + ".tables"``."""
        with interruptible():
            self._handle.save(path)

    def _fit(self, batch: Batch) -> float:
        arrays = _converted(batch, self._ports)
        loss = self._handle.fit(_described(arrays))
        self.history.append(loss)
        if not math.isfinite(loss):
            raise DivergenceError(f"the loss is {loss} at step {self.step}: lower the learning rate, or scale the data")
        return loss

    def _evaluate(self, batches: Iterable[Batch]) -> dict[str, float]:
        evaluation, inputs = Evaluation(self._outputs), len(self._inputs)
        for batch in batches:
            arrays = _converted(batch, self._ports)
            evaluation.add(self._handle.loss(_described(arrays)), self._predict(arrays[:inputs]), arrays[inputs:])
        return evaluation.figures()

    def _patience(self, epochs: int | None, monitor: str, *, validated: bool) -> Patience | None:
        if monitor not in (names := figure_names(self._outputs)):
            raise ValueError(f"monitor must be one of this network's figures, {names}, got {monitor!r}")
        if epochs is None:
            return None
        at_least(1, epochs, "patience")
        if not validated:
            raise ValueError("patience needs validation_data, on which to tell the best epoch")
        return Patience(epochs, monitor)

    def _predict(self, arrays: Sequence[Arrays]) -> list[NDArray[Any]]:
        outputs = self._handle.predict(_described(arrays))
        copies = [_view(output).copy() for output in outputs]
        NetworkHandles().release(outputs)
        return copies

    def _shuffler(self) -> np.random.Generator:
        return np.random.default_rng([self._handle.seed() % 2**64, self.step])


def load(path: FilePath, *, learning_rate: Rates = None) -> Network:
    """Reads what :meth:`Network.save`, ``MxNetworks.save`` or DL4J's ``ModelSerializer`` wrote.

    Args:
        path: The zip.
        learning_rate: Replaces the stored rate of every layer or, as a dict, of those that it names. Of a tensor or a
            function, a file holds only the last value.
    """
    with interruptible():
        network = Network(NetworkHandles().load(path))
        if isinstance(learning_rate, Mapping):
            names = network._handle.layer_names()
            rates = for_each(names, learning_rate, "learning_rate")
            converted = {id(rate): java_rate(rate) for rate in rates.values()}  # one function stays one rate
            for name, rate in rates.items():
                network._handle.set_learning_rate(name, converted[id(rate)])
        elif learning_rate is not None:
            network._handle.set_learning_rate(None, java_rate(learning_rate))
        return network


def _converted(batch: Batch, ports: Sequence[Port]) -> list[Arrays]:
    return [port.converted(column) for port, column in zip(ports, batch, strict=True)]


def _described(arrays: Sequence[Arrays]) -> list[int]:
    """For each array and each mask in turn: its address, whether it holds integers, its rank and its shape."""
    numbers: list[int] = []
    for pair in arrays:
        for each in pair:
            numbers += (
                (0, 0, 0) if each is None else (address(each), int(each.dtype.kind == "i"), each.ndim, *each.shape)
            )
    return numbers


class _Keeper:
    """Shows an ``INDArray`` to NumPy, which holds on to this, and so to the memory, for as long as any view lives."""

    def __init__(self, array: Any) -> None:
        self.array = array
        width = int(array.dataType().width())
        self.__array_interface__ = {
            "version": 3,
            "data": (NetworkHandles().address(array), False),
            "typestr": np.dtype(f"f{width}").str,
            "shape": tuple(map(int, array.shape())),
            "strides": tuple(int(stride) * width for stride in array.stride()),
        }


def _view(array: Any) -> NDArray[Any]:
    return np.asarray(_Keeper(array))
