package provenance

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// This file says what the analysis makes of each built-in function. try, can, length
// and convert are constructs of their own. Any function that is not named here, a
// provider's too, reads all of its arguments; a test asks for the reason.

// model describes a function whose result keeps the structure of its arguments.
type model struct {
	// trace returns the provenance of the result, or nil to have every argument
	// count whole.
	trace func(*call) *Value
	// unifies is set if arguments have to agree on a type. It returns the type that
	// the i-th argument has within the result, or false if that one need not agree.
	unifies func(result cty.Type, i int) (cty.Type, bool)
	// These say how sure the sources are where trace gives up. If keepsEverything
	// is set they all arrive. If filters is set, a test that is not known decides.
	keepsEverything, filters bool
}

// models is filled in by init, since a model interprets expressions in its turn.
var models map[string]model

func init() {
	converts := model{trace: (*call).same, unifies: asResult, keepsEverything: true}
	sifts := model{trace: (*call).sift, unifies: asResult, keepsEverything: true}
	models = map[string]model{
		"element":      {trace: (*call).element},
		"lookup":       {trace: (*call).lookup},
		"one":          {trace: (*call).one},
		"coalesce":     {trace: (*call).firstOf, unifies: asResult},
		"coalescelist": {trace: (*call).firstList},

		"sensitive":       {trace: (*call).same, keepsEverything: true},
		"nonsensitive":    {trace: (*call).reveal, keepsEverything: true},
		"ephemeralasnull": {trace: (*call).same},
		"tolist":          converts,
		"tomap":           converts,
		"toset":           converts,

		"values":     {trace: rearranges(false, (*call).concat), keepsEverything: true},
		"concat":     {trace: rearranges(false, (*call).concat), unifies: asList, keepsEverything: true},
		"merge":      {trace: rearranges(true, (*call).concat)},
		"keys":       {trace: rearranges(false, (*call).keys)},
		"flatten":    {trace: rearranges(false, (*call).flatten), keepsEverything: true},
		"slice":      {trace: rearranges(false, (*call).slice)},
		"reverse":    {trace: rearranges(false, (*call).reverse), keepsEverything: true},
		"chunklist":  {trace: rearranges(false, (*call).chunklist), unifies: asChunk, keepsEverything: true},
		"zipmap":     {trace: rearranges(true, (*call).zipmap)},
		"setproduct": {trace: rearranges(false, (*call).setproduct), unifies: asColumn, keepsEverything: true},
		"formatlist": {trace: rearranges(false, (*call).formatlist), keepsEverything: true},
		"matchkeys":  {trace: rearranges(false, (*call).matchkeys), unifies: asResult, filters: true},
		"transpose":  {trace: rearranges(true, (*call).transpose)},

		"compact":         sifts,
		"distinct":        sifts,
		"sort":            sifts,
		"setunion":        sifts,
		"setintersection": {trace: (*call).sift, unifies: asResult, filters: true},
		"setsubtract":     {trace: (*call).subtract, unifies: asResult, filters: true},
	}
}

func asResult(result cty.Type, _ int) (cty.Type, bool) { return result, true }

// asList serves concat, which unifies only if all of its arguments are lists.
func asList(result cty.Type, _ int) (cty.Type, bool) { return result, !result.IsTupleType() }

func asChunk(result cty.Type, i int) (cty.Type, bool) {
	chunk, _ := partType(result, "", 0)
	return chunk, i == 0
}

func asColumn(result cty.Type, i int) (cty.Type, bool) {
	row, _ := partType(result, "", 0)
	cell, _ := partType(row, "", i)
	return cty.List(cell), true
}

// verdicts are the functions that answer a question about a collection. They read
// all of it, but where it holds only keys, they ask about a shape.
var verdicts = names("alltrue anytrue contains index")

// acceptsAnyText has the functions that read all of their arguments, and cannot
// fail on a string.
var acceptsAnyText = names(`base64encode base64sha256 base64sha512 chomp endswith lower md5 sha1 sha256 sha512
	startswith strcontains strrev title tostring trim trimprefix trimspace trimsuffix upper urlencode`)

// readsAllArguments reports whether the analysis has no model of a function.
func readsAllArguments(name string) bool {
	_, modelled := models[name]
	return !modelled && !verdicts[name] && name != "try" && name != "can" && name != "length" && name != "convert"
}

func names(list string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(list) {
		set[name] = true
	}
	return set
}
