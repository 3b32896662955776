import keras
import numpy as np
from keras import layers

ids = (np.arange(6400 * 50) ** 2 % 1000003 % 100).reshape(6400, 50)
labels = ids[:, -3] % 2
keras.utils.set_random_seed(1)
net = keras.Sequential([layers.Embedding(100, 32), layers.LSTM(64), layers.Dense(2)])
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
net.compile(keras.optimizers.Adam(0.01), loss)


def work(n: int) -> None:
    for _ in range(n):
        net.fit(ids, labels, batch_size=64, epochs=1, verbose=0)


def result() -> float:
    return float(np.mean(net.predict(ids[:512], verbose=0).argmax(1) == labels[:512]))
