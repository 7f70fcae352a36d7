"""Trains DL4J networks from Python.

DL4J's own configuration classes are attributes of this module, by their simple names:

    from mxbridge.dl4j import DenseLayer, Network, NeuralNetConfiguration

They are Java classes, so the first one that is asked for starts the JVM.
"""

from typing import Any

import jpype

from mxbridge._jvm.lifecycle import calling, java_class
from mxbridge.dl4j._columns import Masked
from mxbridge.dl4j._network import Network, load
from mxbridge.initializers import Initializer

__all__ = ["Masked", "Network", "load"]

# Where two packages have a name, the earlier wins: DL4J has a configuration and an implementation for each layer.
_PACKAGES = (
    "io.mxbridge.dl4j",
    "org.deeplearning4j.nn.conf",
    "org.deeplearning4j.nn.conf.layers",
    "org.deeplearning4j.nn.conf.layers.convolutional",
    "org.deeplearning4j.nn.conf.layers.misc",
    "org.deeplearning4j.nn.conf.layers.objdetect",
    "org.deeplearning4j.nn.conf.layers.recurrent",
    "org.deeplearning4j.nn.conf.layers.util",
    "org.deeplearning4j.nn.conf.layers.variational",
    "org.deeplearning4j.nn.conf.constraint",
    "org.deeplearning4j.nn.conf.distribution",
    "org.deeplearning4j.nn.conf.dropout",
    "org.deeplearning4j.nn.conf.graph",
    "org.deeplearning4j.nn.conf.graph.rnn",
    "org.deeplearning4j.nn.conf.inputs",
    "org.deeplearning4j.nn.conf.ocnn",
    "org.deeplearning4j.nn.conf.preprocessor",
    "org.deeplearning4j.nn.conf.weightnoise",
    "org.deeplearning4j.nn.transferlearning",
    "org.deeplearning4j.nn.weights",
    "org.deeplearning4j.util",
    "org.nd4j.linalg.activations",
    "org.nd4j.linalg.activations.impl",
    "org.nd4j.linalg.api.buffer",
    "org.nd4j.linalg.learning.config",
    "org.nd4j.linalg.lossfunctions",
    "org.nd4j.linalg.lossfunctions.impl",
    "org.nd4j.linalg.schedule",
    "io.mxbridge.table",
)

# So that HashEmbeddingLayer's builder takes what mxbridge.initializers returns.
jpype.JConversion("io.mxbridge.table.Initializer", instanceof=Initializer)(lambda _, initializer: initializer.java)


def __getattr__(name: str) -> Any:
    if name[:1].isupper():  # tools probe modules for other names, which must not start the JVM
        for package in _PACKAGES:
            try:
                with calling:
                    return java_class(f"{package}.{name}")
            except TypeError:  # JPype's answer for a class that does not exist
                continue
    raise AttributeError(f"mxbridge.dl4j has no {name!r}: jpype.JClass finds any Java class by its full name")
