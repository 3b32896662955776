package nn

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
)

// A liveView is the progress bar and loss curve of a run. A nil one shows nothing.
type liveView struct {
	run       *run
	bar       *display.Progress
	interrupt context.Context

	epoch, steps       int
	totals             *totals // of the running epoch
	losses, validation curve
}

func newLiveView(r *run, data Dataset) *liveView {
	to := sink.Current().Frontend()
	if r.Quiet || !sink.IsSet() || !to.Notebook && !to.Terminal { // never on standard output
		return nil
	}
	total := 0
	if sized, ok := data.(interface{ Len() int }); ok {
		total = max(sized.Len(), 0) * max(r.Epochs-r.history.Epochs(), 0)
	}
	v := &liveView{run: r, interrupt: caller.Context()}
	v.bar = display.NewProgress("Fit", total).Detail(func() (string, any) { return v.status(v.epoch, v.totals.soFar()), v.chart() })
	return v
}

func (v *liveView) stepped(epoch int, loss float64, t *totals) {
	if v == nil {
		return
	}
	v.epoch, v.totals = epoch, t
	v.steps++
	v.losses.add(float64(v.steps), loss)
	v.bar.Add(1)
}

func (v *liveView) endedEpoch(report Report) {
	if v == nil {
		return
	}
	v.bar.SetTotal(v.steps + report.Batch*(v.run.Epochs-report.Epoch)) // a stream's length is known only now
	if loss, ok := report.Values[validationPrefix+lossName]; ok {
		v.validation.add(float64(v.steps), loss)
	}
}

func (v *liveView) status(epoch int, values map[string]float64) string {
	parts := []string{fmt.Sprintf("epoch %d/%d", epoch, v.run.Epochs)}
	for _, name := range reportOrder(values) {
		parts = append(parts, name+" "+number(values[name]))
	}
	return strings.Join(parts, " · ")
}

func (v *liveView) chart() any {
	if v.steps < 2 {
		return nil
	}
	chart := display.Plot(v.losses.points()).XLabel("step").Size(560, 260)
	switch v.validation.count {
	case 0:
		return chart.YLabel(lossName)
	case 1:
		chart.Scatter(v.validation.points())
	default:
		chart.Plot(v.validation.points())
	}
	return chart.Legend(lossName, validationPrefix+lossName)
}

// finish leaves the last epoch's values and the curve, and says so if the run was
// cut short. Replays don't compare them, since rounding, which differs between
// CPUs, grows over a run.
func (v *liveView) finish() {
	if v == nil {
		return
	}
	last, finished := map[string]float64{}, v.run.history.Epochs()
	for name, values := range v.run.history {
		last[name] = values[len(values)-1]
	}
	status := v.status(finished, last)
	if !v.run.complete || finished == 0 {
		how := "stopped"
		if v.interrupt.Err() != nil {
			how = "interrupted"
		}
		cut := fmt.Sprintf("%s in epoch %d/%d", how, v.run.current, v.run.Epochs)
		if finished > 0 {
			cut += "; last finished: " + status
		}
		status = cut
	}
	parts := []any{line(status)}
	if chart := v.chart(); chart != nil {
		parts = append(parts, chart)
	}
	final := display.Render(parts...)
	if sink.Current().Frontend().Notebook { // where a chart's text form is only its name
		final.Data["text/plain"] = fmt.Sprint(parts[0])
	}
	metadata := map[string]any{}
	maps.Copy(metadata, final.Metadata)
	maps.Copy(metadata, record.NotCompared()) // last, since a chart has metadata under the same key
	v.bar.Finish(display.Bundle{Data: final.Data, Metadata: metadata})
}

// line shows as plain text, where a string would be quoted.
type line string

func (l line) String() string { return string(l) }

// A curve keeps any number of points as a few hundred, by averaging neighbours.
type curve struct {
	xs, ys []float64 // sums, each of 1<<merges points but for the last
	count  int
	merges int
}

const curvePoints = 400

func (c *curve) add(x, y float64) {
	if c.count>>c.merges == curvePoints {
		for i := range curvePoints / 2 {
			c.xs[i], c.ys[i] = c.xs[2*i]+c.xs[2*i+1], c.ys[2*i]+c.ys[2*i+1]
		}
		c.xs, c.ys, c.merges = c.xs[:curvePoints/2], c.ys[:curvePoints/2], c.merges+1
	}
	at := c.count >> c.merges
	if at == len(c.xs) {
		c.xs, c.ys = append(c.xs, 0), append(c.ys, 0)
	}
	c.xs[at], c.ys[at], c.count = c.xs[at]+x, c.ys[at]+y, c.count+1
}

func (c *curve) points() (xs, ys []float64) {
	for i := range c.xs {
		n := float64(min(1<<c.merges, c.count-i<<c.merges))
		xs, ys = append(xs, c.xs[i]/n), append(ys, c.ys[i]/n)
	}
	return xs, ys
}
