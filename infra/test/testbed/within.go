package testbed

import "slices"

// Within is true if decoded JSON has all that is wanted. A later release may add fields.
func Within(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if !Within(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(want, list, Within)
	}
	return want == got
}
