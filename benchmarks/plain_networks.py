"""The two networks as plain Keras scripts, padded to full length, to time the recipes against.

    python plain_networks.py gru|rnn TRAIN.parquet TEXTS.parquet

Prints the seconds of one epoch and the texts scored a second, tokenizing included.
"""

import json
import re
import sys
import time
from collections import Counter

import keras
import polars as pl
from keras import layers

network, train, tonight = sys.argv[1], pl.read_parquet(sys.argv[2]), pl.read_parquet(sys.argv[3])
if network == "gru":
    import jieba

    def tokens(text):
        return jieba.lcut(re.sub(r"[\W_]", "", text))

    words, steps, batch_size, optimizer = 2000, 150, 20, "rmsprop"
    dropouts = {"dropout": 0.5, "recurrent_dropout": 0.3}
    body = [
        layers.Embedding(words + 1, 200),
        layers.SpatialDropout1D(0.5),
        layers.GRU(100, return_sequences=True, **dropouts),
        layers.GRU(50, **dropouts),
        layers.Dense(train["label"].n_unique(), activation="softmax"),
    ]
    loss = "sparse_categorical_crossentropy"
else:
    import mecab_ko

    tagger = mecab_ko.Tagger("-Owakati")

    def tokens(text):
        return tagger.parse(text).split()

    words, steps, batch_size, optimizer = 20_000, 80, 32, "adam"
    body = [
        layers.Embedding(words + 1, 128),
        layers.SimpleRNN(128),
        layers.Dense(1, activation="sigmoid"),
    ]
    loss = "binary_crossentropy"


def padded(tokenized):
    return keras.utils.pad_sequences(
        [[ids[t] for t in text if t in ids] for text in tokenized], steps
    )


tokenized = [tokens(text) for text in train["text"]]
commonest = Counter(token for text in tokenized for token in text).most_common(words)
ids = {token: number for number, (token, _) in enumerate(commonest, 1)}
inputs, targets = padded(tokenized), train["label"].rank("dense").to_numpy() - 1
model = keras.Sequential(body)
model.compile(optimizer, loss)
model.fit(inputs[: 3 * batch_size], targets[: 3 * batch_size], batch_size, verbose=0)  # Compiles.
started = time.perf_counter()
model.fit(inputs, targets, batch_size, verbose=0)
trained = time.perf_counter()
ready = padded(tokens(text) for text in tonight["text"])
cut = time.perf_counter()
model.predict(ready, batch_size=1024, verbose=0)
ended = time.perf_counter()
figures = {
    "epoch": trained - started,
    "speed": len(tonight) / (ended - trained),
    "network_speed": len(tonight) / (ended - cut),
}
print(json.dumps(figures))
