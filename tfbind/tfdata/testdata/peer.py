"""Python's side of the interop test.

In the current folder, it checks the files go* that the test wrote, and then writes
the files py* for it to read.
"""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

TEXTS = ["Good, good film!", "a bad\tfilm", "GOOD École", "it's bad_ [UNK] ¿x?", ""]


def example(label: int) -> Any:
    features = {
        "label": tf.train.Feature(
            int64_list=tf.train.Int64List(value=[label, 1 << 40])
        ),
        "point": tf.train.Feature(
            float_list=tf.train.FloatList(value=[1.5] * abs(label))
        ),
        "word": tf.train.Feature(bytes_list=tf.train.BytesList(value=[b"\xff\x00"])),
    }
    return tf.train.Example(features=tf.train.Features(feature=features))


def exchange_records() -> None:
    examples = [example(-3), example(0)]
    for path, compression in (("go.tfrecord", ""), ("go.tfrecord.gz", "GZIP")):
        records = tf.data.TFRecordDataset(path, compression)
        assert [tf.train.Example.FromString(r.numpy()) for r in records] == examples, (
            path
        )
    for compression in ("", "GZIP", "ZLIB"):
        with tf.io.TFRecordWriter(f"py{compression}.tfrecord", compression) as writer:
            for e in examples:
                writer.write(e.SerializeToString())

    # Why tfdata does not use TensorFlow's reader.
    whole = Path("go.tfrecord").read_bytes()
    Path("cut.tfrecord").write_bytes(whole + whole[:5])
    assert len(list(tf.data.TFRecordDataset("cut.tfrecord"))) == len(examples)


def check_text() -> None:
    layer = keras.layers.TextVectorization(8, output_sequence_length=3)
    layer.adapt(TEXTS)
    model = tf.saved_model.load("go-text")
    got = model.signatures["serving_default"](text=tf.constant(TEXTS))["output_0"]
    np.testing.assert_array_equal(got, layer(TEXTS))


def check_tables() -> None:
    def record(key: bytes) -> Any:
        feature = tf.train.Feature(bytes_list=tf.train.BytesList(value=[key]))
        return tf.train.Example(features=tf.train.Features(feature={"key": feature}))

    model = tf.saved_model.load("go-tables")
    examples = tf.constant(
        [record(key).SerializeToString() for key in (b"a", b"b", b"c", b"d")]
    )
    got = model.signatures["serving_default"](examples=examples)["output_0"]
    np.testing.assert_array_equal(got, [1, 12, 20, 0])


def write_images() -> None:
    data = keras.utils.image_dataset_from_directory(
        "go-images", image_size=(9, 14), shuffle=False
    )
    images, labels = next(iter(data))
    turned = keras.layers.RandomRotation((0.1, 0.1))(images, training=True)
    np.savez(
        "py.npz", images=images, labels=labels.numpy().astype(np.int64), turned=turned
    )


if __name__ == "__main__":
    exchange_records()
    check_text()
    check_tables()
    write_images()
