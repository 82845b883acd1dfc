package instancedeps

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// A change to this digest would replace every object that has one stored. It is
// the HMAC-SHA256, keyed with "salt", of
//
//	(4:trues1:a(5:falsen3:1.5b4:true00:)0:s1:bs2:é)0:
func TestDigestIsAStoredFormat(t *testing.T) {
	const want = "salt:73cae0cac7a4a17ac2c4be896c984780f7fa507d0fdbcca4bddc30fe855d96e0"
	val := cty.ObjectVal(map[string]cty.Value{
		"b": cty.StringVal("é"),
		"a": cty.TupleVal([]cty.Value{cty.NumberFloatVal(1.5), cty.True, cty.NullVal(cty.String)}),
	})
	if got := Digest(val, "salt:anything"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDigestTellsValuesApart(t *testing.T) {
	a, b, one := cty.StringVal("a"), cty.StringVal("b"), cty.NumberIntVal(1)
	tuple := func(vals ...cty.Value) cty.Value { return cty.TupleVal(vals) }
	// The values of a row are alike, and differ from those of every other.
	rows := [][]cty.Value{
		{cty.NullVal(cty.String), cty.NullVal(cty.DynamicPseudoType)},
		{cty.StringVal("")},
		{cty.EmptyTupleVal, cty.ListValEmpty(cty.String)},
		{cty.EmptyObjectVal, cty.MapValEmpty(cty.String)},
		{one, cty.NumberFloatVal(1), cty.MustParseNumberVal("1.00")},
		{cty.MustParseNumberVal("9007199254740992")},
		{cty.MustParseNumberVal("9007199254740993")},
		{cty.StringVal("1")},
		{cty.True},
		{cty.StringVal("true")},
		{tuple(a, b), cty.ListVal([]cty.Value{a, b}), tuple(a.Mark("sensitive"), b), cty.SetVal([]cty.Value{b, a})},
		{tuple(b, a)},
		{tuple(cty.StringVal("ab"))},
		{tuple(tuple(a), b)},
		{tuple(tuple(a, b))},
		{cty.ObjectVal(map[string]cty.Value{"a": b}), cty.MapVal(map[string]cty.Value{"a": b})},
	}
	rowOf := map[string]int{}
	for i, row := range rows {
		digest := Digest(row[0], "salt:")
		if other, ok := rowOf[digest]; ok {
			t.Errorf("%#v has the digest of %#v", row[0], rows[other][0])
		}
		rowOf[digest] = i
		for _, val := range row {
			if Digest(val, digest) != digest {
				t.Errorf("%#v has not the digest of %#v", val, row[0])
			}
		}
	}
	if first, second := Digest(a, ""), Digest(a, ""); first == second {
		t.Errorf("two first digests share their salt: %s", first)
	}
}
