import tensorflow as tf

features = {
    "point": tf.io.FixedLenFeature([64], tf.float32),
    "label": tf.io.FixedLenFeature([], tf.int64),
}
batches = (
    tf.data.TFRecordDataset("points.tfrecord")  # which the Go side has written
    .batch(256)
    .map(lambda records: tf.io.parse_example(records, features), tf.data.AUTOTUNE)
    .prefetch(tf.data.AUTOTUNE)
)
total = 0.0


def work(n: int) -> None:
    global total
    for _ in range(n):
        total = sum(float(tf.reduce_sum(batch["label"])) for batch in batches)


def result() -> float:
    return total
