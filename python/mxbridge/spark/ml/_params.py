"""A stage's params. Their names, descriptions, ranges and defaults are those of its Java class."""

import os
from typing import Any

from py4j.java_gateway import JavaObject
from pyspark.ml.param import Param, TypeConverters
from pyspark.ml.wrapper import JavaModel, JavaParams

from mxbridge._checks import wrong_type
from mxbridge._models.settings import OPTIMIZERS, _java_choice
from mxbridge.optimizers._optimizer import Optimizer
from mxbridge.spark._driver import optimizer_json


def _to_optimizer(value: object) -> str:
    if isinstance(value, Optimizer):
        return name if isinstance(name := _java_choice(value), str) else optimizer_json(value)
    if not (isinstance(value, str) and (value in OPTIMIZERS or value.startswith("{"))):
        raise wrong_type(
            "optimizer", f"from a factory in mxbridge.optimizers, or one of {', '.join(OPTIMIZERS)}", value
        )
    return value


def _to_model(value: object) -> object:
    if isinstance(value, JavaObject):
        return JavaParams._from_java(value)
    if not isinstance(value, JavaModel | str | os.PathLike):
        raise wrong_type("initialModel", "a model that was fitted on Spark, or the path of a saved or local one", value)
    return value if isinstance(value, JavaModel) else os.fspath(value)


_BY_NAME = {"optimizer": _to_optimizer, "factorOptimizer": _to_optimizer, "initialModel": _to_model}
_BY_CLASS = {
    "IntParam": TypeConverters.toInt,
    "LongParam": TypeConverters.toInt,
    "DoubleParam": TypeConverters.toFloat,
    "StringArrayParam": TypeConverters.toListString,
    "Param": TypeConverters.toString,
}


class MirroredParams(JavaParams):  # type: ignore[misc]
    """Has a ``Param`` for each of its Java object's, with the usual getter and setter."""

    def setParams(self, **params: Any) -> Any:
        """Sets params by name, and returns this stage. None unsets one."""
        for name, value in params.items():
            if not self.hasParam(name):
                known = ", ".join(param.name for param in self.params)
                raise TypeError(f"{type(self).__name__} has no param {name!r}: it takes {known}")
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def __getattr__(self, method: str) -> Any:
        verb, name = method[:3], method[3:4].lower() + method[4:]
        if verb not in ("get", "set") or not isinstance(vars(self).get(name), Param):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {method!r}")
        if verb == "get":
            return lambda: self.getOrDefault(name)
        return lambda value: self.setParams(**{name: value})

    def _create_params_from_java(self) -> None:
        for java in self._java_obj.params():
            name, kind = java.name(), java.getClass().getSimpleName()
            setattr(self, name, Param(self, name, java.doc(), _BY_NAME.get(name, _BY_CLASS[kind])))
            if self._java_obj.hasDefault(java):
                default = self._java_obj.getDefault(java).get()
                self._setDefault(**{name: list(default) if kind == "StringArrayParam" else default})
        self._params = None  # PySpark's cache of them

    def _make_java_param_pair(self, param: Any, value: Any) -> Any:
        if isinstance(value, JavaModel):
            return self._java_obj.getParam(param.name).w(value._to_java())
        return super()._make_java_param_pair(param, param.typeConverter(value))

    def _transfer_params_to_java(self) -> None:
        """Java has the defaults already."""
        for param, value in self._paramMap.items():
            self._java_obj.set(self._make_java_param_pair(param, value))
