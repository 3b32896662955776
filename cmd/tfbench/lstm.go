package main

// lstmRow goes on training one model, so Keras traces only in the first sample,
// which the median leaves out, while Fit traces in each.
var lstmRow = row{name: "lstm", work: "An epoch of an LSTM(64) on 6,400 sequences of 50 tokens", prepare: loopContest, samples: 5, count: 1, speedUp: 1, accuracy: true}
