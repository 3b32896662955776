package main

import (
	"fmt"
	"slices"
)

// fineTuning returns a row that trains all weights of one of Keras's applications.
// Python exports it first, and both sides then start from the same weights.
func fineTuning(name, application string) row {
	prepare := func(b *bench, r row, c *contest) error {
		c.warmUp, c.sides = true, make([]sampler, len(languages))
		for i, l := range slices.Backward(languages) {
			k, err := c.enter(b, l)
			if err == nil {
				_, err = k.run(fmt.Sprintf("%s\nprepare(%q)", source("work/finetune"+l.extension), application))
			}
			if err != nil {
				return err
			}
			c.sides[i] = k.timer(l, r.count)
		}
		return nil
	}
	return row{name: name, work: "A fine-tuning step of " + application + ", 8 images of 96x96", prepare: prepare, samples: 5, count: 2, speedUp: 1 / 1.1}
}
