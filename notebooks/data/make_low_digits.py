"""Trains the model that 10-fine-tuning.ipynb starts from, and exports it as low_digits.

Run it in this folder. The one that is kept here was made with Keras 3 on TensorFlow 2.19.1.
"""

import keras
import numpy as np
from keras import layers
from tensorflow.python.saved_model import fingerprinting_utils

SIDE = 16
COPIES = 8


def scattered(images: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Puts each 8x8 image somewhere on a larger, noisy ground."""
    pictures = random.uniform(0, 0.2, (len(images), SIDE, SIDE))
    for picture, image in zip(pictures, images, strict=True):
        top, left = random.integers(SIDE - 7, size=2)
        picture[top : top + 8, left : left + 8] += image * 0.8
    return pictures[..., None]


def main() -> None:
    # conda-forge's build crashes while it writes this optional file.
    fingerprinting_utils.write_fingerprint = lambda _: None
    keras.utils.set_random_seed(1)
    table = np.loadtxt("digits.csv", delimiter=",", skiprows=1)
    table = np.tile(table[table[:, 64] < 5], (COPIES, 1))
    pictures = scattered(table[:, :64].reshape(-1, 8, 8) / 16, np.random.default_rng(1))
    model = keras.Sequential(
        [
            keras.Input((SIDE, SIDE, 1), name="pictures"),
            layers.Conv2D(16, 3, padding="same", activation="relu", name="strokes"),
            layers.Conv2D(24, 3, strides=2, padding="same", activation="relu", name="parts"),
            layers.Conv2D(48, 3, padding="same", activation="relu", name="shapes"),
            layers.GlobalMaxPool2D(name="pool"),
            layers.Dropout(0.3),
            layers.Dense(5, activation="softmax", name="digit"),
        ],
        name="reader",
    )
    model.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", metrics=["acc"])
    model.fit(pictures, table[:, 64], batch_size=64, epochs=6, verbose=2)
    model.optimizer = None  # or its state would be exported too
    model.export("low_digits", verbose=False)


if __name__ == "__main__":
    main()
