"""Writes small networks with tf2onnx. Run reference.py afterwards.

The stored files were written with TensorFlow's own graph optimiser turned off, so new
ones may have fewer nodes.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers


def export(name: str, x: keras.KerasTensor, y: keras.KerasTensor) -> None:
    model = keras.Model(x, y)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            for weight in layer.weights:
                weight.assign(np.random.uniform(0.5, 1.5, weight.shape))
        elif getattr(layer, "bias", None) is not None:
            layer.bias.assign(np.random.normal(0, 0.2, layer.bias.shape))
    tf2onnx.convert.from_function(
        tf.function(lambda rows: model(rows, training=False)),
        input_signature=[tf.TensorSpec(x.shape, tf.float32, name="x")],
        output_path=str(Path(__file__).parent / f"keras-{name}.onnx"),
    )


def cnn() -> None:
    x = layers.Input((16, 12, 3))
    y = layers.Rescaling([3.0, 2.0, 4.0], [-1.0, -1.5, -2.0])(x)
    y = layers.Conv2D(6, 3, strides=2, padding="same", activation="relu")(y)
    y = layers.MaxPool2D()(layers.BatchNormalization()(y))
    y = layers.Flatten()(layers.Conv2D(5, 2, activation="tanh")(y))
    y = layers.BatchNormalization()(layers.Dense(9, activation="relu")(y))
    export("cnn", x, layers.Dense(3, activation="softmax")(y))


def mobile() -> None:
    x = layers.Input((16, 12, 3))
    y = layers.ZeroPadding2D(((0, 1), (0, 1)))(layers.Rescaling(2.0, -1)(x))
    y = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(4, 3, strides=2)(y)))
    stem = layers.MaxPool2D(3, 2)(layers.ZeroPadding2D(1)(y))
    y = layers.Conv2D(8, 1, activation="swish")(stem)
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(y))
    y = layers.ReLU(6.0)(y)
    gate = layers.Reshape((1, 1, 8))(layers.GlobalAvgPool2D()(y))
    y = layers.Multiply()([y, layers.Conv2D(8, 1, activation="sigmoid")(gate)])
    y = layers.Add()([stem, layers.Conv2D(4, 1, activation="hard_swish")(y)])
    y = layers.AvgPool2D(3, 2, "same")(layers.Concatenate()([y, stem]))
    export("mobile", x, layers.Dense(3)(layers.GlobalMaxPool2D()(y)))


def mlp() -> None:
    x = layers.Input((6, 5))
    y = layers.Dense(8, activation="leaky_relu")(layers.Flatten()(x))
    y = layers.ReLU()(layers.BatchNormalization()(layers.Dense(8)(y)))
    export("mlp", x, layers.Dense(1, activation="sigmoid")(layers.Dropout(0.2)(y)))


keras.utils.set_random_seed(0)
cnn()
mobile()
mlp()
