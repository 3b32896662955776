package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tfrepl/tfrepl/kernel/wire"
)

// An insideRow is work that runs in two kernels: a plain one, and one that is looked into.
type insideRow struct {
	name, what string
	work       string // the file in work/
	count      int
	setting    string // of TFREPL_COMPILE
	// The second kernel gets these debug requests, with the work run after each, and
	// then has this command before the work that is timed.
	requests []string
	command  string
	most     float64 // the greatest ratio of its time to the plain one's, if any
}

// unchanged allows for the noise between two kernels.
const unchanged = 1 / level

var insideRows = []insideRow{
	{name: "profile", what: "Eager training step under `%%profile`", work: "step", count: 300, setting: "auto", command: "%%profile\n", most: 1.3},
	{name: "loop-after", what: "Interpreted loop, once the debugger is off again", work: "loop", count: 2_000_000, setting: "off", requests: []string{"initialize", "disconnect"}, most: unchanged},
	{name: "call-after", what: "Interpreted call, the same", work: "call", count: 300_000, setting: "off", requests: []string{"initialize", "disconnect"}, most: unchanged},
	{name: "compiled-after", what: "Compiled loop, the same", work: "loop", count: 100_000_000, setting: "always", requests: []string{"initialize", "disconnect"}, most: unchanged},
	{name: "loop-during", what: "Interpreted loop, with the debugger on", work: "loop", count: 2_000_000, setting: "off", requests: []string{"initialize"}},
	{name: "step-during", what: "Eager training step, with the debugger on", work: "step", count: 300, setting: "auto", requests: []string{"initialize"}},
}

// inside measures what the profile and the debugger cost.
func (b *bench) inside() error {
	name := func(r insideRow) string { return r.name }
	rows, err := chosen(b, insideRows, name)
	if err != nil {
		return err
	}
	b.printHeader("Row", "Work", "Time", "Plain", "Ratio", "Target", "Met")
	return eachRow(b, rows, name, func(r insideRow) error {
		medians, err := b.measure(row{prepare: r.prepare, samples: 9, count: r.count})
		if err != nil {
			return err
		}
		ratio, target, met := medians[1].cost/medians[0].cost, "", ""
		if r.most > 0 {
			target, met = "≤ "+figure(r.most), yesOrNo(ratio <= r.most)
		}
		b.printRow(r.name, r.what, formatSeconds(medians[1].cost), formatSeconds(medians[0].cost), figure(ratio), target, met)
		return nil
	})
}

func (r insideRow) prepare(b *bench, scaled row, c *contest) error {
	c.warmUp = true
	plain := goCells
	plain.argv = func(b *bench) []string {
		return append([]string{"env", "TFREPL_COMPILE=" + r.setting}, goCells.argv(b)...)
	}
	for _, side := range []insideRow{{}, r} {
		k, err := c.enter(b, plain)
		if err == nil {
			_, err = k.run(source("work/" + r.work + ".cell"))
		}
		for _, request := range side.requests {
			if err == nil {
				err = k.debug(request)
			}
			if err == nil {
				_, err = k.run("work(1)")
			}
		}
		if err != nil {
			return err
		}
		timed := plain
		timed.timed = strings.ReplaceAll(side.command, "%", "%%") + plain.timed
		c.sides = append(c.sides, k.timer(timed, scaled.count))
	}
	return nil
}

func (k *kernel) debug(command string) error {
	id, err := k.Send(wire.Control, "debug_request", map[string]any{"type": "request", "seq": 1, "command": command})
	if err != nil {
		return err
	}
	reply, _, err := k.Await(wire.Control, id)
	if err != nil {
		return err
	}
	var response struct{ Success bool }
	if json.Unmarshal(reply.Content, &response) != nil || !response.Success {
		return fmt.Errorf("%s: %s", command, reply.Content)
	}
	return nil
}
