package shapes

import "testing"

func TestDescribe(t *testing.T) {
	for want, shape := range map[string][]int{"int32[...]": nil, "int32[]": {}, "int32[?,0,12]": {-1, 0, 12}} {
		if got := Describe("int32", shape); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
