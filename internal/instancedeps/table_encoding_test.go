package instancedeps

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// tableFiller gives every exported field a value that is not zero, so that a
// field which the encoding lacks fails to come back.
type tableFiller struct {
	t    testing.TB
	next int
}

func (f *tableFiller) fill(v reflect.Value, depth int) {
	f.next++
	switch v.Interface().(type) {
	case Mode:
		v.SetString(string(PerResource))
		return
	case Role:
		v.SetUint(uint64(After))
		return
	case Pattern:
		v.Set(reflect.ValueOf(patternFor(f.t, fmt.Sprintf(`module.m[*].x.y*["%d"]`, f.next))))
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int:
		v.SetInt(int64(f.next))
	case reflect.Uint8:
		v.SetUint(1)
	case reflect.String:
		v.SetString(fmt.Sprintf(`<"%d">`, f.next))
	case reflect.Pointer:
		if depth < 4 {
			v.Set(reflect.New(v.Type().Elem()))
			f.fill(v.Elem(), depth+1)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fill(v.Index(0), depth)
		f.fill(v.Index(1), depth)
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key, depth)
		f.fill(value, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			followsFromAddr := v.Type() == reflect.TypeFor[Node]() && field.Name == "Instance"
			if field.IsExported() && field.Tag.Get("json") != "-" && !followsFromAddr {
				f.fill(v.Field(i), depth)
			}
		}
	default:
		f.t.Fatalf("teach this test to fill a %s", v.Type())
	}
}

func filledTable(t testing.TB) *Table {
	table := new(Table)
	(&tableFiller{t: t}).fill(reflect.ValueOf(table).Elem(), 0)
	for _, addr := range instancesAt(t, `module.m["a \"b\"\n"].data.x.y[3]`, `ephemeral.x.y`) {
		table.Nodes[InstanceAddr(addr)] = &Node{Instance: addr, Needs: []Need{{On: Addr{Block, "x.z"}}}}
	}
	for _, cause := range table.Causes {
		for i := range cause.From {
			cause.From[i].Index %= len(table.Causes)
		}
	}
	return table
}

func encodeTable(t testing.TB, table *Table) []byte {
	t.Helper()
	src, err := json.Marshal(table)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func checkTableRoundTrip(t *testing.T, want *Table) {
	t.Helper()
	got := new(Table)
	if err := json.Unmarshal(encodeTable(t, want), got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Transformer("text", Pattern.String)); diff != "" {
		t.Errorf("the table changed:\n%s", diff)
	}
}

func TestEveryFieldOfTableIsEncoded(t *testing.T) {
	checkTableRoundTrip(t, filledTable(t))
	checkTableRoundTrip(t, &Table{Mode: PerInstance})
}

func TestEachFlagOfNodeIsEncodedApart(t *testing.T) {
	for i := range reflect.TypeFor[Node]().NumField() {
		node := new(Node)
		if field := reflect.ValueOf(node).Elem().Field(i); field.Kind() == reflect.Bool && field.CanSet() {
			field.SetBool(true)
			checkTableRoundTrip(t, &Table{Mode: PerInstance, Nodes: map[Addr]*Node{{Value, "local.x"}: node}})
		}
	}
}

func TestTableStoresAddressesAndHopsOnce(t *testing.T) {
	table := &Table{Mode: PerInstance, Nodes: map[Addr]*Node{}}
	for i := range 10 {
		need := Need{On: Addr{Resource, "shared.target"}, Trail: &Trail{Hop: Hop{Text: "local.shared"}}}
		table.Nodes[Addr{Output, fmt.Sprint("output.o", i)}] = &Node{Needs: []Need{need}}
	}
	src := string(encodeTable(t, table))
	if strings.Count(src, "shared.target") != 1 || strings.Count(src, "local.shared") != 1 {
		t.Errorf("something is repeated in %s", src)
	}
}

var damagedTables = map[string]string{
	"no mode":         `{"Nodes":[]}`,
	"no nodes":        `{"Mode":"instance"}`,
	"no such address": `{"Mode":"instance","Nodes":[{"a":0}]}`,
	"repeated node":   `{"Mode":"instance","Addrs":[["value","local.x"]],"Nodes":[{"a":0},{"a":0}]}`,
	"no such role":    `{"Mode":"instance","Addrs":[["value","local.x"]],"Nodes":[{"a":0,"n":[[0,256,-1]]}]}`,
	"no such trail":   `{"Mode":"instance","Addrs":[["value","local.x"]],"Nodes":[{"a":0,"n":[[0,0,0]]}]}`,
	"circular trail":  `{"Mode":"instance","Nodes":[],"Hops":[{}],"Trails":[[0,0]]}`,
	"bad instance":    `{"Mode":"instance","Addrs":[["instance","a"]],"Nodes":[{"a":0}]}`,
}

func TestDamagedTableIsRefused(t *testing.T) {
	for name, src := range damagedTables {
		if err := json.Unmarshal([]byte(src), new(Table)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzTableEncoding(f *testing.F) {
	f.Add(encodeTable(f, filledTable(f)))
	for _, src := range damagedTables {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if table := new(Table); table.UnmarshalJSON(src) == nil {
			checkTableRoundTrip(t, table)
		}
	})
}
