package tf_test

import (
	"slices"
	"testing"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// testedElsewhere are the ops whose inputs the table cannot hold.
var testedElsewhere = []string{"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "If", "StatelessIf", "While", "StatelessWhile",
	"TensorListPushBack", "TensorListPopBack", "TensorListFromTensor", "TensorListStack", "TensorListGather", "TensorListGetItem", "TensorListSetItem",
	"TensorListScatterIntoExistingList", "TensorListResize"}

func TestEveryRuleHasACase(t *testing.T) {
	cases := opCases()
	for op := range tf.Rules() {
		if !slices.Contains(testedElsewhere, op) && !slices.ContainsFunc(cases, func(c opCase) bool { return c.op == op }) {
			t.Errorf("%s has a rule but no case", op)
		}
	}
	t.Logf("%d rules, %d cases", len(tf.Rules()), len(cases))
}

func TestRulesMatchFiniteDifferences(t *testing.T) {
	takesComplex := tf.Rules()
	for _, c := range opCases() {
		t.Run(c.op, func(t *testing.T) {
			f, x := c.function(c.dtype)
			if err := checkDifferences(f, x); err != nil {
				t.Fatalf("%v: %v", c.attrs, err)
			}
			if testing.Short() {
				return
			}
			if !c.firstOrder {
				if err := checkDifferences(derivative(f), x); err != nil {
					t.Errorf("%v, second order: %v", c.attrs, err)
				}
			}
			// Not every op whose rule allows for complex numbers has a kernel for them.
			if f, z := c.function(tf.Complex128); takesComplex[c.op] && c.dtype == tf.Float64 && tf.Try(func() { f(z) }) == nil {
				if err := checkDifferences(f, z); err != nil {
					t.Errorf("%v, complex: %v", c.attrs, err)
				}
			}
		})
	}
}
