package rtype

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
)

func TestMethodsAreCalledByCompiledCode(t *testing.T) {
	for _, sample := range []any{2.5, "s", []int{1}, map[int]int{1: 2}, [2]int{3, 4}, struct{ A, B int }{1, 2}, [1]*int{}} {
		underlying := reflect.TypeOf(sample)
		d := New(Spec{String: "main.T", PkgPath: "main", Shape: underlying, Methods: 1})
		d.Pointer(0)
		method := func(receiver reflect.Type) reflect.Value {
			signature := reflect.FuncOf([]reflect.Type{receiver}, []reflect.Type{reflect.TypeFor[string]()}, false)
			return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
				return []reflect.Value{reflect.ValueOf(fmt.Sprint("<", reflect.Indirect(args[0]), ">"))}
			})
		}
		d.SetMethod(0, "String", "", reflect.TypeFor[func() string](), method(underlying), method(reflect.PointerTo(underlying)))
		runtime.GC()
		v := Retype(reflect.ValueOf(sample), d.Type())
		want := fmt.Sprint("<", sample, ">")
		if got := fmt.Sprintf("%T %v", v.Interface(), []any{v.Interface()}); got != "main.T ["+want+"]" {
			t.Errorf("fmt gives %s for %v", got, sample)
		}
		if got := d.Type().Method(0).Func.Call([]reflect.Value{v})[0].String(); got != want {
			t.Errorf("reflect gives %s, want %s", got, want)
		}
	}
}

func TestRecursiveStructWithEmbeddedAndUnexportedFields(t *testing.T) {
	type Inner struct{ N int }
	fields := []Field{
		{Name: "Inner", Embedded: true, Type: reflect.TypeFor[Inner]()},
		{Name: "hidden", Type: reflect.TypeFor[string]()},
		{Name: "Next", Tag: `json:"next,omitempty"`, Type: reflect.TypeFor[*byte]()},
	}
	d := New(Spec{String: "main.Node", PkgPath: "main", Shape: Layout(fields)})
	fields[2].Type = d.Pointer(0).Type()
	d.DefineStruct("main", fields)

	node := reflect.New(d.Type())
	const text = `{"N":1,"next":{"N":2}}`
	if err := json.Unmarshal([]byte(text), node.Interface()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if again, _ := json.Marshal(node.Interface()); string(again) != text {
		t.Errorf("got %s, want %s", again, text)
	}
	if got, want := fmt.Sprintf("%T %+[1]v", node.Elem().Field(2).Interface()), "*main.Node &{Inner:{N:2} hidden: Next:<nil>}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLastStubJumpsToItsClosure(t *testing.T) {
	used := stubsUsed.Swap(stubCount - 1)
	defer stubsUsed.Store(used)
	d := New(Spec{String: "main.C", PkgPath: "main", Shape: reflect.TypeFor[chan int](), Methods: 1})
	d.SetMethod(0, "Error", "", reflect.TypeFor[func() string](), reflect.ValueOf(func(chan int) string { return "last" }), reflect.Value{})
	if got := reflect.Zero(d.Type()).Interface().(error).Error(); got != "last" {
		t.Errorf("got %q", got)
	}
}
