"""Makes models of every kind that model.Func takes, with Python's outputs and gradients.

Usage: python make_tunable.py FOLDER [APPLICATION...]

FOLDER gets the models and gradients.json. The folder `tunable` beside this script
was made so, with TensorFlow 2.19.1. Given the names of Keras's applications, it
makes those instead, with random weights; they are too large to keep.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model import fingerprinting_utils

v1 = tf.compat.v1
Answer = dict[str, Any]


def wave(k: float, shape: Any) -> Any:
    """Gives Go the same numbers, which seeded generators would not."""
    return (np.sin(np.arange(np.prod(shape)) * k + k) / 2).astype("float32").reshape(shape)


def answer(model: str, shape: list[int], scale: float, y: Any, gradients: list[Any]) -> Answer:
    """The gradients are of sum(y * wave): for x, and then for each trainable variable."""
    dense = [np.asarray(tf.convert_to_tensor(g), "float64") for g in gradients]
    return {
        "model": model,
        "shape": shape,
        "scale": scale,
        "y": np.asarray(y).tolist(),
        "slope": dense[0].tolist(),
        "norms": sorted(float(np.linalg.norm(g)) for g in dense[1:]),
    }


def differentiate(model: str, f: Any, weights: Any, shape: list[int], scale: float = 1) -> Answer:
    x = tf.constant(wave(0.7, shape) * scale)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = f(x)
        loss = y * wave(0.9, y.shape)
    return answer(model, shape, scale, y, tape.gradient(loss, [x, *weights], None, "zero"))


def export(name: str, model: Any, shape: list[int]) -> Answer:
    model.export(name, verbose=False)
    return differentiate(name, model, [v.value for v in model.trainable_variables], shape)


def keras_models() -> list[Answer]:
    layers = keras.layers
    keras.utils.set_random_seed(1)
    convolutional = [
        keras.Input((6, 6, 2)),
        layers.Conv2D(3, 2),
        layers.BatchNormalization(),
        layers.Activation("silu"),
        layers.GlobalAveragePooling2D(),
        layers.Dropout(0.5),
        layers.Dense(2),
    ]
    recurrent = [keras.Input((None, 2)), layers.GRU(2, return_sequences=True), layers.LSTM(2)]
    tf.saved_model.save(keras.Sequential([keras.Input((2,)), layers.Dense(2)]), "keras_unexported")
    return [
        export("keras_conv", keras.Sequential(convolutional, name="net"), [2, 6, 6, 2]),
        export("keras_lstm", keras.Sequential(recurrent), [2, 4, 2]),
    ]


def tf2_model() -> list[Answer]:
    """Nested calls, a branch in a loop, a switch, a custom gradient and a training step."""
    model = tf.Module()
    model.w = tf.Variable([0.5, -0.8], name="w")
    model.shift = tf.Variable(0.25, trainable=False, name="shift")

    def rounded(x: Any) -> Any:
        slope = tf.cos(x)
        return tf.round(x), lambda g: g * slope

    inner = tf.function(lambda h: tf.tanh(h * model.w + model.shift), autograph=False)

    def turn(i: Any, h: Any) -> Any:
        return i + 1, tf.cond(tf.reduce_sum(h) > 0, lambda: inner(h), lambda: h * model.w + 0.1)

    def predict(x: Any) -> Any:
        h = inner(inner(x)) * tf.custom_gradient(rounded)(3 * x) + x
        h = tf.while_loop(lambda i, _: i < tf.shape(x)[0] + 1, turn, [0, h])[1]
        return tf.switch_case(tf.shape(x)[0] - 1, [lambda: h, lambda: h * h, lambda: -h * model.w])

    def train(x: Any) -> Any:
        model.w.assign_add(tf.reduce_mean(x, 0))
        return tf.size(x)

    def traced(f: Any) -> Any:
        return tf.function(f, autograph=False).get_concrete_function(tf.TensorSpec([None, 2]))

    signatures = {"serving_default": traced(predict), "train": traced(train)}
    signatures["next"] = traced(lambda x: tf.math.nextafter(x, 1.0))
    tf.saved_model.save(model, "tf2_control", signatures)
    cases = ((1, 1), (2, -1), (5, 2))
    return [differentiate("tf2_control", predict, [model.w], [n, 2], k) for n, k in cases]


def tf1_control(x: Any, w: Any) -> Any:
    """Branches and loops of Switch and Merge, nested, with TensorArrays."""
    positive = tf.reduce_sum(x) > 0
    a, b = tf.cond(positive, lambda: (x * w, tf.sin(x)), lambda: (x + w, tf.ones_like(x)))
    h = tf.cond(positive, lambda: tf.cond(a[0, 0] > 0.5, lambda: a * b, lambda: -a), lambda: a + b)

    def step(state: Any, row: Any) -> Any:
        state = tf.cond(row[0] > 0, lambda: tf.tanh(state * w + row), lambda: state - row)
        return tf.while_loop(lambda i, _: i < 2, lambda i, s: (i + 1, s * w + 0.1), [0, state])[1]

    return tf.scan(step, h, tf.zeros(2))


def tf1_model(name: str, build: Callable[[Any, Any], Any]) -> list[Answer]:
    """A SavedModel with an old-style variable, and the same graph frozen."""
    v1.disable_control_flow_v2()
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        w = v1.Variable([0.5, -0.8], name="w", use_resource=False)
        y = tf.identity(build(x, w), name="y")
        session.run(w.initializer)
        builder = v1.saved_model.Builder(name)
        signatures = {
            "serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y}),
            "train": v1.saved_model.predict_signature_def({"x": x}, {"w": w.assign_add(x[0])}),
        }
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        tf.io.write_graph(frozen, ".", name + ".pb", as_text=False)
        results = [y, tf.gradients(y * wave(0.9, [3, 2]), [x, w])]
        runs = {k: session.run(results, {x: wave(0.7, [3, 2]) * k}) for k in (1, -1, 4)}
    v1.enable_control_flow_v2()
    return [answer(name, [3, 2], k, *run) for k, run in runs.items()]


def application(name: str) -> Answer:
    keras.utils.set_random_seed(1)
    shape = [4, 64, 64, 3]
    model = getattr(keras.applications, name)(weights=None, input_shape=shape[1:], classes=10)
    # With the statistics that it starts with, the signal dies out on the way.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.random.default_rng(1).uniform(-1, 1, [8, *shape[1:]]), training=True)
    return export(name, model, shape)


def main(folder: str, *applications: str) -> None:
    # conda-forge's build crashes while it writes this optional file.
    fingerprinting_utils.write_fingerprint = lambda _: None
    os.makedirs(folder)
    os.chdir(folder)
    if applications:
        answers = [application(name) for name in applications]
    else:
        answers = keras_models() + tf2_model() + tf1_model("tf1_control", tf1_control)
        answers += tf1_model("tf1_plain", lambda x, w: tf.tanh(tf.transpose(tf.transpose(x * w))))
    Path("gradients.json").write_text("[\n" + ",\n".join(map(json.dumps, answers)) + "\n]\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
