package tf

// table is how a lookup table was made, which its handle does not tell. With its
// contents, that is enough to make it again.
type table struct {
	op           string // one that takes a shared_name
	keys, values DType
	valueShape   []int
}

// namedTableOps gives, for each op that makes a table, the one that makes it in a graph.
var namedTableOps = map[string]string{
	"HashTable": "HashTableV2", "HashTableV2": "HashTableV2", "AnonymousHashTable": "HashTableV2",
	"MutableHashTableV2": "MutableHashTableV2", "AnonymousMutableHashTable": "MutableHashTableV2",
	"MutableHashTableOfTensorsV2": "MutableHashTableOfTensorsV2", "AnonymousMutableHashTableOfTensors": "MutableHashTableOfTensorsV2",
}

// noteTable lets [SaveModel] save the table that k has just made, if it makes one.
func noteTable(k *kernel, outputs []*Tensor) {
	if op := namedTableOps[k.def.Name]; op != "" {
		shape, _ := k.attr("value_shape").([]int)
		outputs[0].origin = &origin{table: &table{op, k.attr("key_dtype").(DType), k.attr("value_dtype").(DType), shape}}
	}
}

func (t *table) attrs(sharedName string) Attrs {
	attrs := Attrs{"key_dtype": t.keys, "value_dtype": t.values, "shared_name": sharedName}
	if t.valueShape != nil {
		attrs["value_shape"] = t.valueShape
	}
	return attrs
}

// contents returns the keys and the values behind handle.
func (t *table) contents(handle *Tensor) (both []*Tensor) {
	Eagerly(func() { both = applyAll("LookupTableExportV2", Attrs{"Tkeys": t.keys, "Tvalues": t.values}, handle) })
	return both
}
