"""Small DL4J networks, and data that they can learn."""

import numpy as np

import mxbridge as mx
from mxbridge import dl4j
from mxbridge.optimizers import gradient_descent

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3)).astype(np.float32)
Y = (X @ np.array([[1.0], [-2.0], [0.5]])).astype(np.float32)
IDS = RANDOM.integers(-5, 5, size=(40, 2))
CLASSES = np.arange(40) % 3


def settings(optimizer=None):
    updater = optimizer or gradient_descent.create_hash_optimizer(0.05)
    return dl4j.NeuralNetConfiguration.Builder().seed(3).updater(updater)


def regression(n_in=3, n_out=1):
    output = dl4j.OutputLayer.Builder(dl4j.LossFunctions.LossFunction.MSE)
    return output.nIn(n_in).nOut(n_out).activation(dl4j.Activation.IDENTITY).build()


def dense(n_in, n_out):
    return dl4j.DenseLayer.Builder().nIn(n_in).nOut(n_out)


def linear(optimizer=None):
    return dl4j.Network(settings(optimizer).list(regression()).build())


def classifier():
    output = dl4j.OutputLayer.Builder().nIn(3).nOut(3).activation(dl4j.Activation.SOFTMAX).build()
    return dl4j.Network(settings().list(output).build())


def hashed(optimizer=None):
    layer = dl4j.HashEmbeddingLayer.Builder().name("ids").nIn(2).nOut(3).initializer(mx.initializers.constant(0.25))
    return dl4j.Network(settings(optimizer).list(layer.build(), regression(6)).build())


def trained(net, data, **options):
    net.fit(data, **options)
    return net.params


def embedded(vocabulary):
    layer = dl4j.EmbeddingSequenceLayer.Builder().nIn(vocabulary).nOut(1).build()
    return dl4j.Network(settings().list(layer, dl4j.GlobalPoolingLayer(), regression(1)).build())


def listed(kind):
    """Reads lists of ids, as a "sequence" or as a "bag"."""
    builder = dl4j.HashEmbeddingBagLayer.Builder() if kind == "bag" else dl4j.HashEmbeddingSequenceLayer.Builder()
    layers = [builder.name("ids").nOut(3).initializer(mx.initializers.normal(stddev=0.5)).build()]
    if kind == "sequence":
        layers.append(dl4j.LastTimeStep(dl4j.LSTM.Builder().nIn(3).nOut(3).build()))
    return dl4j.Network(settings().list(*layers, regression()).build())
