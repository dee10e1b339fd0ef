package trace

import "github.com/tidwall/gjson"

// fields are an object's members, split in one pass since some are megabytes long.
type fields []field

type field struct {
	key   string
	value gjson.Result
}

func fieldsOf(object gjson.Result) fields {
	const most = 64
	list := make(fields, 0, 12)
	for key, value := range object.ForEach {
		if list = append(list, field{key.Str, value}); len(list) == most {
			break
		}
	}
	return list
}

// get returns the first of keys that is present: Playwright renames fields between versions.
func (f fields) get(keys ...string) gjson.Result {
	for _, key := range keys {
		for i := range f {
			if f[i].key == key {
				return f[i].value
			}
		}
	}
	return gjson.Result{}
}
