from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model import fingerprinting_utils

x = tf.constant(np.sin(np.arange(8 * 96 * 96 * 3)).reshape(8, 96, 96, 3), tf.float32)
labels = tf.one_hot(range(8), 10)
model: Any = None
last = 0.0


class Tuned(keras.Model):
    """As Keras advises for fine-tuning, and as in the export, the statistics stay fixed."""

    def __init__(self, base: Any) -> None:
        super().__init__()
        self.base = base

    def call(self, images: Any) -> Any:
        return self.base(images, training=False)


def prepare(application: str) -> None:
    global model
    # conda-forge's build crashes while it writes this optional file.
    fingerprinting_utils.write_fingerprint = lambda _: None
    keras.utils.set_random_seed(1)
    make = getattr(keras.applications, application)
    base = make(weights=None, input_shape=x.shape[1:], classes=10)
    # Random weights need statistics of their own, or the signal dies out.
    for layer in base.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    base(x + keras.random.normal(x.shape), training=True)
    base.export(application, verbose=False)
    model = Tuned(base)
    model.compile(keras.optimizers.SGD(1e-5), "mse")


def work(n: int) -> None:
    global last
    for _ in range(n):
        model.reset_metrics()
        last = float(model.train_on_batch(x, labels))


def result() -> float:
    return last
