package instancedeps

import (
	"encoding/json"
	"errors"
	"testing"
)

const soundDigest = "ABCDEFGHIJKLMNOPQRSTUVWXYZ:73cae0cac7a4a17ac2c4be896c984780f7fa507d0fdbcca4bddc30fe855d96e0"

var readableRecords = map[string]*Record{
	`{"version":2,"depends_on":{}}`:                    (*Record)(nil).WithDependsOn(nil),
	`{"version":1,"digest":"` + soundDigest + `"}`:     (*Record)(nil).WithDigest(soundDigest),
	`{"version":1,"depends_on":{"instances":["t.a"]}}`: {dependsOn: &dependsOn{entries: entriesIn("t.a"), omitsData: true}},
	`{"version":2,"depends_on":{"instances":["module.m[0].t.a[\"é \\\"x\\\"\"]","t.b"],"resources":["t.c"],"blocks":["module.m.t.d"]},` +
		`"owed":[{"rule":"replace_dependents","cause":"t.b"}]}`: (*Record)(nil).
		WithDependsOn([]Addr{{Block, "module.m.t.d"}, {Instance, "t.b"}, {Resource, "t.c"}, {Instance, `module.m[0].t.a["é \"x\""]`}, {Instance, "t.b"}}).
		WithOwed([]Debt{{ReplaceDependents, "t.b"}}),
	`{"version":2,"depends_on":{"instances":["data.t.d","t.a","t.b","t.c"],"blocks":["module.m[0].module.n.t.a[1]"],` +
		`"planned":["t.a"],"destroyed":["t.b"],"lost":["t.c"]}}`: recordIn("data.t.d t.a? t.b- t.c! block:module.m[0].module.n.t.a[1]"),
}

var unreadableRecords = []string{
	`{"version":3,"depends_on":{}}`,
	`{"version":0,"depends_on":{}}`,
	`{"depends_on":{}}`,
	`"text"`,
	`{"version":1,"depends_on":[]}`,
	`{"version":1,"depends_on":{"instance":["t.a"]}}`,
	`{"version":2,"depends_on":{},"instances":["t.a"]}`,
	`{"version":1,"depends_on":{"instances":[null]}}`,
	`{"version":2,"depends_on":{"instances":["t.a","ephemeral.t.e"]}}`,
	`{"version":1,"depends_on":{"instances":["t.a[ 0 ]"]}}`,
	`{"version":1,"depends_on":{"resources":["t.a[0]"]}}`,
	`{"version":2,"depends_on":{"blocks":["module.m[*].t.a"]}}`,
	`{"version":2,"depends_on":{"instances":["t.a"],"lost":["t.b"]}}`,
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

func TestDamagedRecordKeepsItsSoundParts(t *testing.T) {
	const (
		deps   = `"depends_on":{"instances":["t.a"]}`
		digest = `"digest":"` + soundDigest + `"`
		debt   = `{"rule":"replace_dependents","cause":"t.b"}`
		owed   = `"owed":[` + debt + `]`
	)
	damaged := map[string]string{`"depends_on":7,` + digest + "," + owed: `{"version":1,` + digest + "," + owed + "}"}
	for _, bad := range []string{`7`, `"REDACTED"`, `"` + soundDigest[1:] + `"`, `"` + soundDigest[:len(soundDigest)-1] + `"`, `"` + soundDigest + ` "`} {
		damaged[deps+`,"digest":`+bad+","+owed] = `{"version":2,` + deps + "," + owed + "}"
	}
	for _, bad := range []string{
		`7`, `{}`, `{"rule":"replace_on_change","cause":"t.b"}`, `{"rule":"replace_triggered_by","cause":"REDACTED"}`, `{"rule":"replace_triggered_by","cause":"data.t.d"}`,
	} {
		damaged[deps+","+digest+`,"owed":[`+bad+","+debt+"]"] = `{"version":2,` + deps + "," + digest + "," + owed + "}"
	}
	damaged[deps+`,"owed":"all"`] = `{"version":2,` + deps + "}"
	for fields, want := range damaged {
		source := `{"version":2,` + fields + "}"
		r := recordFromJSON(t, source)
		if r.Problem() == nil || recordToJSON(t, r) != source {
			t.Errorf("%s has the problem %v, and is written back as %s", source, r.Problem(), recordToJSON(t, r))
		}
		if got := recordToJSON(t, r.WithDependsOnOf(r)); got != want {
			t.Errorf("%s is mended to\n%s, want\n%s", source, got, want)
		}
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
		entries, _ := first.DependsOn()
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
