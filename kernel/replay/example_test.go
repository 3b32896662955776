package replay_test

import (
	"context"
	"fmt"
	"os"

	"github.com/tfrepl/tfrepl/kernel/replay"
)

func ExampleRunner() {
	runner := replay.Runner{Parameters: map[string]string{"side": "3"}, Stdout: os.Stdout}
	if err := runner.Run(context.Background(), "testdata/square.ipynb"); err != nil {
		fmt.Println(err)
	}
	// Output: 9
}

func ExampleSuite() {
	for _, side := range []string{"2", "3"} {
		fmt.Println(replay.Suite{}.Test(context.Background(), []string{"testdata/square.ipynb"}, replay.Parameter("side", side)))
	}
	// Output:
	// <nil>
	// a notebook failed
}
