package terraform

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// neverApplied lists the vertex types that are in no graph which an applyRun walks.
var neverApplied = strings.Fields(`
	NodeEvalableProvider NodeValidatableResource nodeValidateModule graphNodeImportState graphNodeImportStateSub
	nodeExpandPlannableResource nodePlannablePartialExpandedResource NodePlannableResourceInstance NodePlannableResourceInstanceOrphan
	NodePlanDeposedResourceInstanceObject NodePlanDestroyableResourceInstance
	nodeApplyableDeferredInstance nodeApplyableDeferredPartialInstance`)

func TestEveryVertexTypeIsListed(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	typeName := func(expr ast.Expr) string { return strings.TrimPrefix(types.ExprString(expr), "*") }
	var vertexTypes, understood []string
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			switch fn, _ := decl.(*ast.FuncDecl); {
			case fn == nil:
			case fn.Recv != nil && (fn.Name.Name == "Execute" || fn.Name.Name == "DynamicExpand"):
				vertexTypes = append(vertexTypes, typeName(fn.Recv.List[0].Type))
			case fn.Name.Name == "isUnderstood":
				for node := range ast.Preorder(fn) {
					if clause, ok := node.(*ast.CaseClause); ok {
						for _, expr := range clause.List {
							understood = append(understood, typeName(expr))
						}
					}
				}
			}
		}
	}
	listed := modelSorted(slices.Concat(understood, neverApplied))
	if found := modelWithout(modelSorted(vertexTypes), "ContextGraphWalker", "NullGraphWalker"); !slices.Equal(found, listed) {
		t.Errorf("not listed: %q; listed, but no vertex type: %q", modelWithout(found, listed...), modelWithout(listed, found...))
	}
}

// strangeVertex is of a type that Strand has never heard of.
type strangeVertex struct{ ran bool }

func (v *strangeVertex) Execute(EvalContext, walkOperation) tfdiags.Diagnostics {
	v.ran = true
	return nil
}

// A vertex of an unknown type is skipped after a failed ancestor, and so are its
// descendants. After a failure elsewhere both run.
func TestUnknownVertexBehavesAsInStock(t *testing.T) {
	for failing, wantRun := range map[string]bool{"+a": false, "+other": true} {
		e := newEstate(t, false)
		e.play(runStep{planOnly: true, config: `
			resource "t" "a" {}
			resource "t" "b" {}
			resource "t" "other" {}`})
		ctx := e.context(runStep{})
		g, op, diags := ctx.applyGraph(e.plan, e.config, nil, true)
		e.must(diags.Err())
		strange := &strangeVertex{}
		g.Add(strange)
		for _, v := range g.Vertices() {
			switch dag.VertexName(v) {
			case "t.a":
				g.Connect(dag.BasicEdge(strange, v))
			case "t.b":
				g.Connect(dag.BasicEdge(v, strange))
			}
		}
		schemas, diags := ctx.Schemas(e.config, e.state)
		e.must(diags.Err())
		changes, err := e.plan.Changes.Decode(schemas)
		e.must(err)

		e.cloud.begin([]string{failing}, nil)
		state := e.plan.PriorState.DeepCopy()
		t.Cleanup(ctx.acquireRun("apply"))
		run := beginApply(e.plan, e.config, g, changes, state, &ApplyOpts{})
		_, diags = ctx.walk(g, op, &graphWalkOpts{interceptor: run, Config: e.config, InputState: state, Changes: changes, PlanTimeCheckResults: e.plan.Checks})
		if made := slices.Contains(e.cloud.done, "+b"); !diags.HasErrors() || strange.ran != wantRun || made != wantRun {
			t.Errorf("with %s failing: the vertex ran: %t, its descendant ran: %t, want %t; errors: %v", failing, strange.ran, made, wantRun, diags.Err())
		}
	}
}
