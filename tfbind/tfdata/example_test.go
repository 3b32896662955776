package tfdata_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
	"github.com/tfrepl/tfrepl/tfbind/tfdata"
)

func Example() {
	squares := tfdata.Rows(tf.Arange(5)).Map(func(n *tf.Tensor) (x, y *tf.Tensor) { return n, n.Square() }).Batch(3)
	for element, err := range squares.All() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(element[0].Flat(), element[1].Flat())
	}
	// Output:
	// [0 1 2] [0 1 4]
	// [3 4] [9 16]
}

func ExampleFromSeq() {
	sentences := tfdata.FromSeq(slices.Values([][]int{{4, 7}, {9}}), tf.Input("ids", tf.Int32, -1))
	for element, err := range sentences.PaddedBatch(2).All() {
		fmt.Println(element, err)
	}
	// Output: [int32[2,2] [[4 7] [9 0]]] <nil>
}
