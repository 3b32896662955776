"""Runs the models and the graph that a Go test saved in the folder given."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


def check_models() -> None:
    answers = json.loads(Path("answers.json").read_text())
    for answer in answers:
        model = tf.saved_model.load(answer["model"])
        signature = model.signatures[answer["key"]]
        specs = signature.structured_input_signature[1]
        results = signature(**{k: tf.constant(v, specs[k].dtype) for k, v in answer["inputs"].items()})
        assert results.keys() == answer["outputs"].keys()
        for name, want in answer["outputs"].items():
            np.testing.assert_allclose(results[name].numpy(), want, rtol=1e-5, err_msg=name)
    print(len(answers), "answers agree")


def count() -> None:
    """No output of this signature depends on its update."""
    model = tf.saved_model.load("plain")
    print([int(model.signatures["tally"]()["output_0"]) for _ in range(3)])


def run_graph() -> None:
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph_def = tf.compat.v1.GraphDef.FromString(Path("feed_forward.pb").read_bytes())
        tf.import_graph_def(graph_def, name="")
        print(session.run("y:0", {"x:0": [[1, 2, 3], [4, 0, -1]]}).tolist())


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    check_models()
    count()
    run_graph()
