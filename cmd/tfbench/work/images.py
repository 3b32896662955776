from pathlib import Path

import tensorflow as tf

# The Go side has written these.
paths = sorted(Path("jpegs").glob("*/*.jpg"))


def load(path: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    image = tf.io.decode_image(
        tf.io.read_file(path), channels=3, expand_animations=False
    )
    return tf.image.resize(image, (160, 160)), label


def augment(image: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    image = tf.image.random_flip_left_right(tf.image.random_crop(image, (144, 144, 3)))
    return tf.clip_by_value(tf.image.random_brightness(image, 0.2 * 255), 0, 255), label


files = tf.data.Dataset.from_tensor_slices(
    ([str(path) for path in paths], [int(path.parent.name) for path in paths])
)
images = files.shuffle(len(paths)).map(load, tf.data.AUTOTUNE)
batches = images.map(augment, tf.data.AUTOTUNE).batch(32).prefetch(tf.data.AUTOTUNE)


def work(n: int) -> None:
    for _ in range(n):
        for _ in batches:
            pass


def result() -> float:
    return sum(float(tf.reduce_mean(batch)) for batch, _ in images.batch(32))
