// Package ids compares identifiers.
package ids

import "github.com/google/uuid"

// Same tells whether two texts are one UUID.
func Same(a, b string) bool {
	first, err := uuid.Parse(a)
	return err == nil && first.String() == b
}
