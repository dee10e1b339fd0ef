package transcribe

import (
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"evidence/internal/trace"
)

// param reads a call's parameter.
func param(call *trace.Call, name string) gjson.Result {
	encoded, _ := json.Marshal(call.Params[name]) // it came from JSON
	return gjson.ParseBytes(encoded)
}

func millis(call *trace.Call, name string) time.Duration {
	return time.Duration(param(call, name).Int()) * time.Millisecond
}

func point(value gjson.Result) (x, y *float64) {
	if !value.IsObject() {
		return nil, nil
	}
	return new(value.Get("x").Num), new(value.Get("y").Num)
}

func texts(list gjson.Result) []string {
	var values []string
	for _, item := range list.Array() {
		values = append(values, item.String())
	}
	return values
}

// named reads a list of names with values, as the protocol holds headers. It is nil for an empty one.
func named(list gjson.Result) map[string]string {
	var values map[string]string
	for _, item := range list.Array() {
		if values == nil {
			values = map[string]string{}
		}
		values[item.Get("name").Str] = item.Get("value").Str
	}
	return values
}

// unless drops a value that is the default anyway.
func unless[T comparable](value, standard T) T {
	if value == standard {
		var zero T
		return zero
	}
	return value
}
