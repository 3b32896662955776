from pathlib import Path

import numpy as np
import tensorflow as tf

picture = tf.constant(np.load("picture.npy"))  # which the Go side has written


def work(n: int) -> None:
    for _ in range(n):
        tf.io.write_file("py.jpg", tf.io.encode_jpeg(picture))
        tf.io.write_file("py.png", tf.io.encode_png(picture))


def result() -> float:
    return Path("py.jpg").stat().st_size + Path("py.png").stat().st_size
