package flow

import (
	"reflect"
	"sync"
)

// layout holds a struct's flow tags in order, and where each one's field is.
type layout struct {
	keys    []string
	indexes map[string][]int
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{indexes: map[string][]int{}}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("flow"); key != "" {
			l.keys, l.indexes[key] = append(l.keys, key), field.Index
		}
	}
	layouts.Store(t, l)
	return l
}

func keysOf(t reflect.Type) []string { return layoutOf(t).keys }

// fieldOf finds the field of a struct that has a flow tag. It is not valid for an unknown key.
func fieldOf(object reflect.Value, key string) reflect.Value {
	index, known := layoutOf(object.Type()).indexes[key]
	if !known {
		return reflect.Value{}
	}
	return object.FieldByIndex(index)
}
