// Large literals, whose constant parts are computed once. Each run must get its own.
package main

import (
	"fmt"
	"image"
	"math"
	"net/url"
)

type tags_0 []string

type node_0 struct {
	Name  string
	Tags  tags_0
	Attrs map[string]any
	Next  *node_0
	Grid  [2][]int
	_     []int
}

type level_0 int

func (l level_0) String() string { return fmt.Sprint("level ", int(l)) }

func nodes_0(n int) []*node_0 {
	shared := []int{7}
	once := []int{8}
	return []*node_0{
		{Name: "a", Tags: tags_0{"x", "y"}, Attrs: map[string]any{"k": 1, "list": []any{1.5, "s", nil, []int{2}}}},
		{Name: "b", Tags: tags_0{}, Next: &node_0{Name: "c", Next: &node_0{Tags: tags_0{2: "z"}}}},
		{Name: fmt.Sprint(n), Grid: [2][]int{{1, 2}, {n}}, Attrs: map[string]any{"level": level_0(2), "after": true}},
		{Grid: [2][]int{shared, shared}, Attrs: map[string]any{}},
		{Grid: [2][]int{once}, Attrs: map[string]any{"m": map[string][]int{"a": {1}}, "p": image.Point{1, 2}}},
		{"d", nil, nil, nil, [2][]int{}, []int{1}},
		{Name: "e", Tags: tags_0{"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16"}},
		{Name: "f", Tags: tags_0{"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16"}},
	}
}

func maps_0(key string) (map[string][]float64, map[any]image.Point, url.Values, node_0) {
	series := map[string][]float64{"a": {1, 2}, "b": {math.Inf(1)}, key: {3}, "c": {4}}
	series["a"] = append(series["a"], 5)
	points := map[any]image.Point{1: {1, 1}, "1": {2, 2}, image.Point{}: {3, 3}, [1]int{1}: {4, 4}}
	points[1] = image.Point{5, 5}
	value := node_0{Grid: [2][]int{
		{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30},
		{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30},
	},
		Tags: tags_0{"1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16"},
	}
	return series, points, url.Values{"q": {"go"}}, value
}

func spoil_0(n *node_0) {
	for ; n != nil; n = n.Next {
		fmt.Println(n.Name, n.Tags, n.Tags == nil, cap(n.Tags), n.Attrs, n.Attrs == nil, n.Grid)
		n.Name = "spoilt"
		clear(n.Tags)
		clear(n.Grid[0])
		fmt.Println(n.Grid[1])
		if list, ok := n.Attrs["list"].([]any); ok {
			clear(list[3].([]int))
		}
		if m, ok := n.Attrs["m"].(map[string][]int); ok {
			clear(m["a"])
		}
		clear(n.Attrs)
	}
}

func main() {
	for run, key := range []string{"a", "c", "d"} {
		for _, n := range nodes_0(run) {
			spoil_0(n)
		}
		series, points, query, value := maps_0(key)
		fmt.Println(series, len(points), points[1], points["1"], points[image.Point{}], points[[1]int{1}], query)
		clear(series["c"])
		clear(points)
		clear(query["q"])
		spoil_0(&value)
	}
}
