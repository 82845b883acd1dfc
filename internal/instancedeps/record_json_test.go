package instancedeps

import (
	"encoding/json"
	"errors"
	"testing"
)

var readableRecords = map[string]*Record{
	`{"version":1,"depends_on":{}}`: (*Record)(nil).WithDependsOn(nil),
	`{"version":1,"digest":"s:d"}`:  (*Record)(nil).WithDigest("s:d"),
	`{"version":1,"depends_on":{"instances":["module.m[0].t.a[\"é \\\"x\\\"\"]","t.b"],"resources":["t.c"],"blocks":["module.m.t.d"]},` +
		`"owed":[{"rule":"replace_dependents","cause":"t.b"}]}`: (*Record)(nil).
		WithDependsOn([]Addr{{Block, "module.m.t.d"}, {Instance, "t.b"}, {Resource, "t.c"}, {Instance, `module.m[0].t.a["é \"x\""]`}, {Instance, "t.b"}}).
		WithOwed([]Debt{{ReplaceDependents, "t.b"}}),
}

var unreadableRecords = []string{
	`{"version":2,"depends_on":{}}`,
	`{"version":0,"depends_on":{}}`,
	`{"depends_on":{}}`,
	`"text"`,
	`{"version":1,"depends_on":[]}`,
	`{"version":1,"depends_on":{"instance":["t.a"]}}`,
	`{"version":1,"depends_on":{"instances":[null]}}`,
	`{"version":1,"depends_on":{"instances":["t.a","data.t.d"]}}`,
	`{"version":1,"depends_on":{"instances":["t.a[ 0 ]"]}}`,
	`{"version":1,"depends_on":{"resources":["t.a[0]"]}}`,
	`{"version":1,"depends_on":{"blocks":["module.m[0].t.a"]}}`,
}

func recordFromJSON(t *testing.T, source string) *Record {
	t.Helper()
	var r Record
	if err := json.Unmarshal([]byte(source), &r); err != nil {
		t.Fatalf("%s: %s", source, err)
	}
	return &r
}

func recordToJSON(t *testing.T, r *Record) string {
	t.Helper()
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRecordIsAStoredFormat(t *testing.T) {
	for source, record := range readableRecords {
		if got := recordToJSON(t, record); got != source {
			t.Errorf("wrote %s, want %s", got, source)
		}
		if got := recordFromJSON(t, source); !got.Equal(record) || got.Problem() != nil {
			t.Errorf("%s reads as %+v, want %+v", source, got, record)
		}
	}
	if r := (*Record)(nil).WithDependsOn(nil).WithDigest("s:d").WithoutDependsOn().WithDigest(""); r != nil {
		t.Errorf("an emptied record is %+v", r)
	}
}

func TestUnreadableRecordIsWideAndKept(t *testing.T) {
	for i, source := range unreadableRecords {
		r := recordFromJSON(t, source)
		if _, known := r.DependsOn(); known || r.Problem() == nil || errors.Is(r.Problem(), ErrFutureRecord) != (i == 0) {
			t.Errorf("%s reads as %+v", source, r)
		}
		if got := recordToJSON(t, r); got != source {
			t.Errorf("wrote %s, want %s", got, source)
		}
	}
}

func TestDamagedDependenciesKeepDigestAndDebts(t *testing.T) {
	const rest = `"digest":"s:d","owed":[{"rule":"replace_dependents","cause":"t.b"}]}`
	mended := recordFromJSON(t, `{"version":1,"depends_on":7,`+rest).WithDependsOn(nil)
	if got, want := recordToJSON(t, mended), `{"version":1,"depends_on":{},`+rest; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Whatever JSON the field holds, the state opens, and saving it changes no answer.
func FuzzRecord(f *testing.F) {
	for source := range readableRecords {
		f.Add(source)
	}
	for _, source := range unreadableRecords {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if !json.Valid([]byte(source)) {
			return
		}
		first := recordFromJSON(t, source)
		entries, known := first.DependsOn()
		if known && first.Problem() != nil {
			t.Errorf("a record with the problem %q is believed", first.Problem())
		}
		for _, entry := range entries {
			if _, ok := entry.Parse(); !ok {
				t.Errorf("the entry %v is no address", entry)
			}
		}
		second := recordFromJSON(t, recordToJSON(t, first))
		// Saving may escape the source of an unreadable record differently.
		first.source, second.source = nil, nil
		if !first.Equal(second) || (first.Problem() == nil) != (second.Problem() == nil) {
			t.Errorf("%+v comes back as %+v", first, second)
		}
	})
}
