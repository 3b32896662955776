"""Keras's side of the interop test: it writes what Keras computes to the given folder.

The cases have the names that keras_test.go gives them, and keep Keras's defaults.
"""

import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, losses, optimizers, regularizers
from keras.optimizers import schedules
from safetensors.numpy import save_file
from sklearn import metrics

random = np.random.default_rng(1)
results: dict[str, Any] = {}
PADDED = np.array([[1, 3, 2, 0, 0], [0, 0, 4, 0, 1], [2, 2, 1, 4, 3]])


def normal(*shape: int) -> Any:
    return random.normal(size=shape).astype(np.float32)


def keep(prefix: str, values: Any) -> None:
    for i, value in enumerate(values):
        if value is not None:
            results[f"{prefix}/{i}"] = np.array(tf.convert_to_tensor(value))


def layer_case(name: str, layer: Any, x: Any, attends: bool = False, **more: Any) -> None:
    """A pass in training, its gradients, and then a pass outside training."""
    x = tf.constant(x)
    inputs = [x, x] if attends else [x]
    layer(*inputs, **more)
    for weight in layer.trainable_weights:
        weight.assign(normal(*weight.shape) / 2)
    keep(f"{name}/x", [x])
    keep(f"{name}/weights", layer.weights)
    sources = [w.value for w in layer.weights if w.dtype == "float32"]
    sources += [x] if x.dtype.is_floating else []
    with tf.GradientTape() as tape:
        tape.watch(sources)
        y = layer(*inputs, training=True, **more)
        loss = tf.reduce_sum(tf.sin(y))
    keep(f"{name}/grads", tape.gradient(loss, sources))
    keep(f"{name}/y", [y, layer(*inputs, training=False, **more)])


def layer_cases() -> None:
    images, sequences = normal(2, 7, 6, 3), normal(2, 4, 5)
    for name, layer in {
        "Conv2D": layers.Conv2D(4, 3),
        "Conv2D strided": layers.Conv2D(4, 2, strides=2, padding="same", use_bias=False),
        "Conv2D dilated": layers.Conv2D(4, 2, dilation_rate=2),
        "MaxPool2D": layers.MaxPool2D(2),
        "AvgPool2D": layers.AvgPool2D(3, strides=2, padding="same"),
        "GlobalAvgPool2D": layers.GlobalAvgPool2D(),
        "Flatten": layers.Flatten(),
        "BatchNorm": layers.BatchNormalization(),
        "transpose": layers.Conv2DTranspose(4, 3, strides=2),
        "transpose same": layers.Conv2DTranspose(2, 3, strides=2, padding="same"),
        "transpose sparse": layers.Conv2DTranspose(2, 2, strides=3),
        "depthwise": layers.DepthwiseConv2D(3, strides=2, depth_multiplier=2),
        "depthwise dilated": layers.DepthwiseConv2D(2, dilation_rate=3, padding="same"),
        "UpSampling2D": layers.UpSampling2D(3),
        "bilinear": layers.UpSampling2D(2, interpolation="bilinear"),
    }.items():
        layer_case(name, layer, images)
    layer_case("GroupNorm", layers.GroupNormalization(2), normal(2, 3, 4, 6))
    adapted = layers.Normalization()
    adapted.adapt(images * 3 + 5)
    keep("adapted", [images * 3 + 5, *adapted.weights])
    layer_case("Normalization", adapted, images)
    for name, layer in {
        "Conv1D": layers.Conv1D(3, 2, strides=2),
        "Conv1D causal": layers.Conv1D(3, 3, padding="causal", dilation_rate=2),
        "Conv1D dilated": layers.Conv1D(3, 2, padding="same", dilation_rate=3),
        "MaxPool1D": layers.MaxPool1D(2),
        "AvgPool1D": layers.AvgPool1D(3, strides=2, padding="same"),
        "GlobalAvgPool1D": layers.GlobalAvgPool1D(),
        "GlobalMaxPool1D": layers.GlobalMaxPool1D(),
        "LSTM": layers.LSTM(3),
        "GRU": layers.GRU(3, return_sequences=True),
        "GRU without bias": layers.GRU(3, use_bias=False),
        "Bidirectional": layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
    }.items():
        layer_case(name, layer, sequences)
    for name, rest in {
        "masked LSTM": [layers.LSTM(3, return_sequences=True)],
        "masked stack": [layers.GRU(3, return_sequences=True), layers.Dense(2), layers.LSTM(2)],
        "masked both ways": [layers.Bidirectional(layers.GRU(3, return_sequences=True))],
        "masked both ends": [layers.Bidirectional(layers.LSTM(3))],
        "masked mean": [layers.BatchNormalization(), layers.GlobalAvgPool1D()],
    }.items():
        layer_case(name, keras.Sequential([layers.Embedding(5, 4, mask_zero=True), *rest]), PADDED)
    layer_case("Dense", layers.Dense(3), sequences)
    layer_case("LayerNorm", layers.LayerNormalization(), sequences)
    layer_case("GELU", layers.Activation("gelu"), sequences)
    layer_case("Embedding", layers.Embedding(5, 3), random.integers(5, size=(2, 4)))
    layer_case("attention", layers.MultiHeadAttention(2, 3), sequences, True)
    causal = layers.MultiHeadAttention(2, 3, use_bias=False)
    layer_case("causal attention", causal, sequences, True, use_causal_mask=True)


def state_case() -> None:
    layer = layers.Bidirectional(layers.LSTM(3, return_sequences=True, return_state=True))
    x, state = normal(3, 5, 2), [tf.constant(normal(3, 3)) for _ in range(4)]
    with tf.GradientTape() as tape:
        tape.watch(state)
        outputs = layer(x, initial_state=state, mask=tf.constant(PADDED != 0))
        loss = sum(tf.reduce_sum(tf.sin(y)) for y in outputs)
    keep("state/in", [x, PADDED != 0, *state])
    keep("state/weights", layer.weights)
    keep("state/out", [*outputs, *tape.gradient(loss, state)])


def named_case(folder: Path) -> None:
    keras.backend.clear_session()
    model = keras.Sequential(
        [
            layers.Embedding(5, 4),
            layers.Conv1D(4, 2),
            layers.BatchNormalization(),
            layers.GRU(3, return_sequences=True),
            layers.LSTM(3, return_sequences=True),
            layers.Bidirectional(layers.LSTM(2)),
            layers.Normalization(),
            layers.Dense(3),
            layers.LayerNormalization(),
            layers.Dense(3, name="hidden"),
            layers.Dense(2),
        ]
    )
    keep("named", [PADDED, model(PADDED)])
    save_file({w.path: np.array(w) for w in model.weights}, folder / "named.safetensors")
    np.savez(folder / "ordered.npz", *model.get_weights())


def exported_cases(folder: Path) -> None:
    for name, x in {"recurrent": PADDED, "tuned": normal(3, 6, 2)}.items():
        model = tf.saved_model.load(folder / name)
        keep(name, [x, model.signatures["serving_default"](x=tf.constant(x))["output_0"]])


def metric_cases() -> None:
    logits, labels = normal(50, 5).round(1), random.integers(4, size=50)
    soft, guesses = np.array(tf.nn.softmax(logits.astype(np.float64))), logits.argmax(1)
    first, binary = logits[:, 0], labels % 2
    keep("metrics/data", [logits, labels])
    counted = metrics.precision_recall_fscore_support
    many = counted(labels, guesses, average="macro", zero_division=0)[:3]
    areas = [metrics.roc_auc_score(labels == c, soft[:, c]) for c in range(4)]
    top = keras.metrics.SparseTopKCategoricalAccuracy(2)(labels, logits)
    keep("metrics/many", [*many, np.mean(areas), top, metrics.confusion_matrix(labels, guesses)])
    two = counted(binary, first > 0, average="binary")[:3]
    keep("metrics/two", [*two, metrics.roc_auc_score(binary, first)])


def loss_cases() -> None:
    logits, soft = normal(3, 4, 5), np.array(tf.nn.softmax(normal(3, 4, 5)))
    for name, loss, y in [
        ("MSE", losses.MeanSquaredError(), soft),
        ("MAE", losses.MeanAbsoluteError(), soft),
        ("CrossEntropy", losses.CategoricalCrossentropy(True), soft),
        ("BinaryCrossEntropy", losses.BinaryCrossentropy(True), soft),
        ("Huber", losses.Huber(0.7), soft),
        ("smooth", losses.CategoricalCrossentropy(True, 0.2), soft),
        ("smooth binary", losses.BinaryCrossentropy(True, 0.2), soft),
        ("SparseCrossEntropy", losses.SparseCategoricalCrossentropy(True), soft.argmax(-1)),
    ]:
        keep(name, [y, logits, loss(y, logits)])


def optimizer_cases() -> None:
    start = [normal(3, 2), normal(2)]
    keep("start", start)
    warm = schedules.CosineDecay(0.0, 3, alpha=0.1, warmup_target=0.1, warmup_steps=2)
    for name, optimizer in {
        "SGD": optimizers.SGD(0.1),
        "momentum": optimizers.SGD(0.1, momentum=0.9, weight_decay=0.5),
        "Nesterov": optimizers.SGD(0.1, momentum=0.9, nesterov=True),
        "Adam": optimizers.Adam(0.1),
        "Adam tuned": optimizers.Adam(0.1, 0.5, 0.8, epsilon=0.1),
        "RMSprop": optimizers.RMSprop(0.1),
        "RMSprop tuned": optimizers.RMSprop(0.1, rho=0.5, momentum=0.8, epsilon=0.1),
        "AdamW": optimizers.AdamW(0.1),
        "ClipValue": optimizers.SGD(0.1, clipvalue=0.5),
        "ClipNorm": optimizers.SGD(0.1, clipnorm=0.5),
        "GlobalClipNorm": optimizers.SGD(0.1, global_clipnorm=0.5),
        "CosineDecay": optimizers.AdamW(warm),
        "ExponentialDecay": optimizers.SGD(schedules.ExponentialDecay(0.1, 2, 0.5)),
        "StepDecay": optimizers.SGD(schedules.ExponentialDecay(0.1, 2, 0.5, True)),
    }.items():
        weights = [keras.Variable(w) for w in start]
        for step in range(7):
            optimizer.apply([tf.sin(w + step) for w in weights], weights)
        keep(name, weights)


def fit_case(name: str, model: Any, x: Any, y: Any, **more: Any) -> None:
    """The batches are equally long, since Keras would not weigh each output's loss by rows."""
    keep(f"{name}/before", model.weights)
    validation = (x, y, more.get("sample_weight"))
    fitted = model.fit(
        x, y, 10, epochs=3, shuffle=False, validation_data=validation, verbose=0, **more
    )
    keep(f"{name}/after", model.weights)
    for key, values in fitted.history.items():
        results[f"{name}/history/{key}"] = np.array(values)


def fit_cases() -> None:
    x, labels, prices = normal(20, 3), random.integers(3, size=20), normal(20, 1)
    ids, weights = random.integers(4, size=(20, 5)), np.abs(normal(20))
    tags = random.integers(3, size=(20, 5))
    keep("data", [x, labels, prices, ids, weights, tags])
    loss = losses.SparseCategoricalCrossentropy(from_logits=True)

    model = keras.Sequential(
        [keras.Input((3,)), layers.Dense(4, "tanh"), layers.BatchNormalization(), layers.Dense(3)]
    )
    model.compile(optimizers.Adam(0.01), loss, metrics=["accuracy"])
    fit_case("plain", model, x, labels)

    penalized = layers.Dense(3, kernel_regularizer=regularizers.L1L2(0.02, 0.05))
    model = keras.Sequential([keras.Input((3,)), penalized])
    model.compile(optimizers.SGD(0.1), loss, metrics=["accuracy"])
    fit_case("classes", model, x, labels, class_weight={0: 3.0, 1: 1.0, 2: 0.5})

    embedding = layers.Embedding(4, 3, mask_zero=True)
    tagger = [embedding, layers.GRU(3, return_sequences=True), layers.Dense(3)]
    model = keras.Sequential([keras.Input((5,), dtype="int64"), *tagger])
    model.compile(optimizers.SGD(0.5), loss, metrics=["accuracy"])
    fit_case("tags", model, ids, tags)

    inputs = [keras.Input((3,)), keras.Input((5,), dtype="int64")]
    both = inputs[0] + layers.GlobalAvgPool1D()(layers.Embedding(4, 3)(inputs[1]))
    outputs = [layers.Dense(3, name="kind")(both), layers.Dense(1, name="price")(both)]
    model = keras.Model(inputs, outputs)
    model.compile(optimizers.SGD(0.1), [loss, "huber"], [1, 0.5], [["accuracy"], ["mae"]])
    fit_case("several", model, [x, ids], [labels, prices], sample_weight=weights)


if __name__ == "__main__":
    keras.utils.set_random_seed(1)
    layer_cases()
    state_case()
    metric_cases()
    loss_cases()
    optimizer_cases()
    fit_cases()
    named_case(Path(sys.argv[1]))
    exported_cases(Path(sys.argv[1]))
    np.savez(Path(sys.argv[1], "keras.npz"), **results)
