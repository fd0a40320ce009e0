package ids

import "testing"

const id = "6ba7b810-9dad-11d1-80b4-00c04fd430c8"

func TestItself(t *testing.T) {
	if !Same(id, id) {
		t.Error("an id differs from itself")
	}
}
