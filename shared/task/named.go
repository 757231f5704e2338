package task

import (
	"strings"

	"headcount/shared/platform/dynamo"
)

// Named reads the kind and the subject from the key of a task. Both are empty for any other item.
func Named(key dynamo.Key) (kind Kind, subject string) {
	parts := strings.SplitN(key.SK, "#", 4)
	if !strings.HasPrefix(key.PK, "task#") || len(parts) < 4 {
		return "", ""
	}
	return Kind(parts[1]), parts[2]
}
