package tf

import "slices"

// table is how a lookup table was made, which its handle does not tell. With its
// contents, that is enough to make it again.
type table struct {
	op           string // one that takes a shared_name
	keys, values DType
	valueShape   []int
	reservedKeys []*Tensor // the inputs of a dense table, which mark empty and deleted places
}

// namedTableOps gives, for each op that makes a table, the one that makes it in a graph.
var namedTableOps = map[string]string{
	"HashTable": "HashTableV2", "HashTableV2": "HashTableV2", "AnonymousHashTable": "HashTableV2",
	"MutableHashTableV2": "MutableHashTableV2", "AnonymousMutableHashTable": "MutableHashTableV2",
	"MutableHashTableOfTensorsV2": "MutableHashTableOfTensorsV2", "AnonymousMutableHashTableOfTensors": "MutableHashTableOfTensorsV2",
	"MutableDenseHashTableV2": "MutableDenseHashTableV2", "AnonymousMutableDenseHashTable": "MutableDenseHashTableV2",
}

// noteTable lets [SaveModel] save the table that k has just made, if it makes one.
func noteTable(k *kernel, inputs, outputs []*Tensor) {
	if op := namedTableOps[k.def.Name]; op != "" {
		shape, _ := k.attr("value_shape").([]int)
		outputs[0].origin = &origin{table: &table{op, k.attr("key_dtype").(DType), k.attr("value_dtype").(DType), shape, slices.Clone(inputs)}}
	}
}

func (t *table) attrs(sharedName string) Attrs {
	attrs := Attrs{"key_dtype": t.keys, "value_dtype": t.values, "shared_name": sharedName}
	if t.valueShape != nil {
		attrs["value_shape"] = t.valueShape
	}
	return attrs
}

// usedBy returns t, or its fixed kind if the traces only look up its handle, as they
// do a vocabulary's. A loaded model's [Model.Func] takes only fixed tables.
func (t *table) usedBy(bodies []*Graph, handle *Tensor) *table {
	mayChange := func(s step) bool {
		return slices.Contains(s.inputs, handle) && s.kernel.def.Name != "LookupTableFindV2" && s.kernel.def.Name != "LookupTableSizeV2"
	}
	// The fixed kind has kernels for fewer dtypes, and cannot be empty.
	if t.op != "MutableHashTableV2" || t.keys != String || t.contents(handle)[0].Size() == 0 ||
		slices.ContainsFunc(bodies, func(g *Graph) bool { return slices.ContainsFunc(g.trace.steps, mayChange) }) {
		return t
	}
	return &table{op: "HashTableV2", keys: t.keys, values: t.values}
}

// contents returns the keys and the values behind handle.
func (t *table) contents(handle *Tensor) (both []*Tensor) {
	Eagerly(func() { both = applyAll("LookupTableExportV2", Attrs{"Tkeys": t.keys, "Tvalues": t.values}, handle) })
	return both
}
