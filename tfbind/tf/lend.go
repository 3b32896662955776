package tf

import "github.com/tfrepl/tfrepl/tfbind/hook/lend"

func init() {
	lend.Bytes = func(tensor any, use func([]byte)) { tensor.(*Tensor).lend("Show", use) }
}
