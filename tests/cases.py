"""The optimizers and their reference vectors, for tests to run over."""

import importlib
import json
from pathlib import Path

VECTORS = [json.loads(path.read_text()) for path in sorted((Path(__file__).parent / "vectors").glob("*.json"))]

FACTORIES = {
    "adagrad": "create_hash_optimizer",
    "adagrad_by_addr": "create_hash_optimizer_by_address",
    "ftrl": "create_hash_optimizer",
    "gradient_descent": "create_hash_optimizer",
    "gradient_descent_by_addr": "create_hash_optimizer_by_addr",
    "lazy_adam": "create_hash_optimizer",
    "lazy_adam_by_addr": "create_hash_optimizer_by_address",
}


def factory(module, package="mxbridge"):
    return getattr(importlib.import_module(f"{package}.optimizers.{module}"), FACTORIES[module])


def optimizer(module, learning_rate=0.1, **settings):
    return factory(module)(learning_rate, **settings)
