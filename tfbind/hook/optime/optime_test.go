package optime_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tfrepl/tfrepl/tfbind/hook/optime"
)

func TestAFunctionsTimeIsSharedAmongItsOps(t *testing.T) {
	r := optime.Start()
	call := func(id string, inner []optime.Op, times ...time.Duration) {
		for i, took := range times {
			r.Called(id, took, i == 0, func() (optime.Op, optime.Rehearsal) {
				return optime.Op{Name: id}, func() []optime.Op { return inner }
			})
		}
	}
	call("split", []optime.Op{{Name: "a", Calls: 1, Time: 100}, {Name: "b", Calls: 1, Time: 200}, {Name: "a", Calls: 1, Time: 500}}, 1000, 40, 40)
	call("whole", nil, 70)
	got := ""
	for _, op := range r.Stop().Ops {
		got += fmt.Sprintln(op.Name, op.Calls, op.Time)
	}
	if want := optime.Preparing + " 1 960ns\na 6 90ns\nwhole 1 70ns\nb 3 30ns\n"; got != want || optime.Active() != nil {
		t.Errorf("got\n%s", got)
	}
}
