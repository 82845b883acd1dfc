package provenance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/marks"
)

// resourceKeys has the resources of the world, all of the type "t", and their keys.
var resourceKeys = map[string][]string{
	"a": {"0", "1", "2"}, "b": {"0", "1"}, "solo": {"0"}, "none": {}, "vault": {"0"}, "m": {"x", "y", "z"},
}

// objects has the attributes of each instance, by a name such as "a[0]".
type objects map[string]map[string]cty.Value

// plannedObjects returns instances that are yet to be created. Each has a known
// name and position n; an unknown id, tag (which is never null) and list; and an
// unknown doc that has no type yet. vault[0] also has a sensitive password.
func plannedObjects() objects {
	all := objects{}
	for resource, keys := range resourceKeys {
		for i, key := range keys {
			name := resource + "[" + key + "]"
			all[name] = map[string]cty.Value{
				"name": cty.StringVal(name), "n": cty.NumberIntVal(int64(i)),
				"id": cty.UnknownVal(cty.String), "tag": cty.UnknownVal(cty.String).RefineNotNull(),
				"list": cty.UnknownVal(cty.List(cty.String)), "doc": cty.DynamicVal,
			}
		}
	}
	all["vault[0]"]["password"] = cty.StringVal("swordfish").Mark(marks.Sensitive)
	return all
}

// world is a module instance, and implements [Env].
type world struct {
	objects objects
	// changing has the attributes that a pending update changes, such as "a[1].n".
	changing []string
	// named has the source of each local. One of the form "TYPE <- EXPRESSION" is
	// converted as a variable would be.
	named map[string]string
	// filesRead counts the calls to the function file.
	filesRead int

	shared   Shared
	analyzer *Analyzer
	values   map[addrs.UniqueKey]*Value
}

var (
	testFunctions = (&lang.Scope{PureOnly: true}).Functions()
	unreadFiles   = (&lang.Scope{PureOnly: true}).UnknownFunctions()
	testVariables = map[string]cty.Value{
		"hidden": cty.NumberIntVal(1).Mark(marks.Sensitive), "fleeting": cty.NumberIntVal(1).Mark(marks.Ephemeral),
	}
)

func newWorld(objects objects, named map[string]string, changing ...string) *world {
	w := &world{objects: objects, named: named, changing: changing, values: map[addrs.UniqueKey]*Value{}}
	w.analyzer = NewAnalyzer(&w.shared, w)
	return w
}

func parse(src string) hclsyntax.Expression {
	expr, diags := hclsyntax.ParseExpression([]byte(src), "test.tf", hcl.InitialPos)
	if diags.HasErrors() {
		panic(fmt.Sprintf("%s: %s", src, diags))
	}
	return expr
}

func (w *world) resourceValue(name string) cty.Value {
	list, byKey := []cty.Value{}, map[string]cty.Value{}
	for _, key := range resourceKeys[name] {
		byKey[key] = cty.ObjectVal(w.objects[name+"["+key+"]"])
		list = append(list, byKey[key])
	}
	if name == "m" {
		return cty.ObjectVal(byKey)
	}
	return cty.TupleVal(list)
}

func (w *world) definition(name string) (hcl.Expression, Constraint) {
	typeSrc, src, typed := strings.Cut(w.named[name], " <- ")
	if !typed {
		return parse(typeSrc), anyType
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(parse(typeSrc))
	if diags.HasErrors() {
		panic(diags.Error())
	}
	return parse(src), Constraint{ty, defaults}
}

// localValue is cty.NilVal if the local has an error.
func (w *world) localValue(name string) cty.Value {
	expr, constraint := w.definition(name)
	val := w.evaluate(expr)
	if val == cty.NilVal {
		return val
	}
	if constraint.Defaults != nil {
		val = constraint.Defaults.Apply(val)
	}
	val, err := convert.Convert(val, constraint.Type)
	if err != nil {
		return cty.NilVal
	}
	return val
}

// evaluate gives the value that Terraform would, or cty.NilVal.
func (w *world) evaluate(expr hcl.Expression) cty.Value {
	var refs []*addrs.Reference
	for _, traversal := range expr.Variables() {
		if ref, _ := addrs.ParseRef(traversal); ref != nil {
			refs = append(refs, ref)
		}
	}
	return orNil(expr.Value(w.EvalContext(refs, false)))
}

func (w *world) EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext {
	resources, locals := map[string]cty.Value{}, map[string]cty.Value{}
	for _, ref := range refs {
		switch subject := ref.Subject.(type) {
		case addrs.Resource:
			resources[subject.Name] = w.resourceValue(subject.Name)
		case addrs.ResourceInstance:
			resources[subject.Resource.Name] = w.resourceValue(subject.Resource.Name)
		case addrs.LocalValue:
			if val := w.localValue(subject.Name); val != cty.NilVal {
				locals[subject.Name] = val
			}
		}
	}
	ctx := (&hcl.EvalContext{Functions: testFunctions}).NewChild()
	ctx.Variables = map[string]cty.Value{"t": cty.ObjectVal(resources), "local": cty.ObjectVal(locals), "var": cty.ObjectVal(testVariables)}
	// Every file holds its own name.
	ctx.Functions = map[string]function.Function{"file": function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}}, Type: function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			w.filesRead++
			return args[0], nil
		},
	})}
	if later {
		ctx.Functions = unreadFiles
	}
	return ctx
}

func (w *world) Changes(source Source) bool {
	return slices.ContainsFunc(w.changing, func(change string) bool {
		instance, attr, _ := strings.Cut(change, ".")
		return instance == source.On.Name && (len(source.Path) == 0 || source.Path[:1].Equals(cty.IndexStringPath(attr)))
	})
}

func (w *world) Resolve(subject addrs.Referenceable) *Value {
	if w.values[subject.UniqueKey()] == nil {
		w.values[subject.UniqueKey()] = w.resolve(subject)
	}
	return w.values[subject.UniqueKey()]
}

func (w *world) resolve(subject addrs.Referenceable) *Value {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		return w.Resolve(subject.Resource).Traverse(hcl.Traversal{hcl.TraverseIndex{Key: subject.Key.Value()}})
	case addrs.Resource:
		name := subject.Name
		family := &Family{Whole: instancedeps.Addr{Kind: instancedeps.Resource, Name: name}, Size: len(resourceKeys[name]), Block: name}
		c := Collection{Named: name == "m", Trails: &w.shared.Trails}
		for _, key := range resourceKeys[name] {
			v := Instance(instancedeps.Addr{Kind: instancedeps.Instance, Name: name + "[" + key + "]"}, family)
			c.Members = append(c.Members, Member{Name: key, Key: v.All().As(instancedeps.Presence), Value: v})
		}
		return c.Value().As(w.resourceValue(name)).NotingMarks(false)
	case addrs.LocalValue:
		expr, constraint := w.definition(subject.Name)
		return w.analyzer.Converted(w.analyzer.Expr(expr, nil), w.localValue(subject.Name), constraint)
	case addrs.InputVariable:
		if subject.Name == "fleeting" {
			return Leaf(testVariables[subject.Name], Unstable)
		}
		return Leaf(testVariables[subject.Name], nil).NotingMarks(false)
	}
	panic("the world has no " + strconv.Quote(subject.String()))
}

var roleSigns = map[instancedeps.Role]string{instancedeps.Doubt: "?", instancedeps.Order: "<", instancedeps.ThisRun: "!"}

// describe lists the dependencies of whatever reads a set. A bare name is in the
// role Argument; "?" after it stands for Doubt, "<" for Order and "!" for ThisRun.
func (w *world) describe(s *Set) string {
	var words []string
	for _, need := range w.shared.Needs(s) {
		words = append(words, need.On.Name+roleSigns[need.Role])
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}
