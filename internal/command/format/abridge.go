package format

import "fmt"

// Abridge returns at most limit items and, if there are more, one that counts the rest.
func Abridge(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}
