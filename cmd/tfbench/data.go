package main

import "fmt"

func init() {
	speedRows = append(speedRows,
		row{name: "images", work: "Decoding, augmenting and batching a folder of 256 JPEGs", prepare: loopContest, samples: 9, count: 2, speedUp: level},
		row{name: "records", work: "Reading and parsing 100,000 examples in batches", prepare: loopContest, samples: 9, count: 1},
		row{name: "save-image", work: "Saving 768x1024 pixels as JPEG and as PNG", prepare: loopContest, samples: 9, count: 2, speedUp: 0.5},
	)
	trials = append(trials,
		trial{name: "stream", work: "records of 4 KB in a pipeline's file", count: 100_000, repeat: pipelines("stream")},
		trial{name: "abandon", work: "passes left after one element", count: 200, repeat: pipelines("abandon")},
	)
}

// pipelines returns a trial that calls a function of work/stream.cell with the count so
// far, so that its second input is ten times its first.
func pipelines(function string) func(*kernel, int) error {
	total := 0
	return func(k *kernel, count int) error {
		declarations := ""
		if total == 0 { // declaring them again would lose the open pass
			declarations = source("work/stream.cell")
		}
		total += count
		_, err := k.run(fmt.Sprintf("%s%s(%d)", declarations, function, total))
		return err
	}
}
