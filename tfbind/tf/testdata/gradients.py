"""Computes in NumPy and TensorFlow what the Go gradient tests ask on standard input.

The answers go to the file that the argument names.
"""

import base64
import inspect
import json
import math
import sys
from typing import Any

import numpy as np
import tensorflow as tf

Json = dict[str, Any]


def decode(tensor: Json) -> Any:
    data = base64.b64decode(tensor["Bytes"])
    return np.frombuffer(data, tensor["DType"]).reshape(tensor["Shape"])


def encode(value: Any) -> Json | None:
    if value is None:
        return None
    array = np.asarray(tf.convert_to_tensor(value))
    data = base64.b64encode(array.tobytes()).decode()
    return {"DType": array.dtype.name, "Shape": array.shape, "Bytes": data}


def evaluate(case: Json) -> Json | None:
    names = vars(np) | {"math": math, "keras": tf.keras.activations}
    operands = {"a": decode(case["A"]), "b": decode(case["B"])}
    return encode(eval(case["NumPy"], names | operands))


def differentiate(case: Json) -> list[Json | None] | None:
    """Returns None if TensorFlow has no gradient for the op."""
    sources = []

    def argument(value: Any) -> Any:
        if isinstance(value, list):
            return [argument(v) for v in value]
        if not isinstance(value, dict):
            return value
        sources.append(tf.constant(decode(value)))
        return sources[-1]

    op = getattr(tf.raw_ops, case["Op"])
    names = inspect.signature(op).parameters
    inputs = dict(zip(names, argument(case["Inputs"]), strict=False))
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = op(**inputs, **case["Attrs"])
        loss = sum(
            tf.cast(tf.reduce_sum(tf.math.real(y * decode(w))), tf.float64)
            for y, w in zip(tf.nest.flatten(outputs), case["Weights"], strict=False)
            if w is not None
        )
    # Python's rule fails when the transform's length crops its input.
    if "RFFT" in case["Op"]:
        lengths = case["Inputs"][1]
        last = lengths[-1] // 2 + 1 if case["Op"].startswith("I") else lengths[-1]
        if sources[0].shape[-len(lengths) :] != [*lengths[:-1], last]:
            return None
    # These rules of Python's are not the op's derivative; finite differences check ours.
    dilated = max(case["Attrs"].get("dilations", [1])) > 1
    if case["Op"].startswith("ImageProjective") or (case["Op"] == "DepthwiseConv2dNative" and dilated):
        return None
    try:
        return [encode(g) for g in tape.gradient(loss, sources)]
    except (LookupError, NotImplementedError, ValueError, tf.errors.OpError):
        return None


def main() -> None:
    asked = json.load(sys.stdin)
    answers = {
        "Methods": [evaluate(case) for case in asked["Methods"]],
        "Ops": [differentiate(case) for case in asked["Ops"]],
    }
    with open(sys.argv[1], "w") as out:
        json.dump(answers, out)


if __name__ == "__main__":
    main()
