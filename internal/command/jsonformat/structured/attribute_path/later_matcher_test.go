package attribute_path

import (
	"encoding/json"
	"testing"
)

func TestStepOfAnotherTypeMatchesNothing(t *testing.T) {
	matcher := Parse(json.RawMessage(`[[0], ["name"], [true]]`), false)
	if matcher.GetChildWithKey("0").MatchesPartial() || matcher.GetChildWithIndex(1).MatchesPartial() {
		t.Error("a path matches that does not lead there")
	}
	if !matcher.GetChildWithKey("name").Matches() || !matcher.GetChildWithIndex(0).Matches() {
		t.Error("a path that fits does not match")
	}
}
