package lang

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Terraform records the result of each call to a file or provider function, and
// fails a later call that gives another. So code that evaluates an expression on
// its own account, as the analysis of dependencies does, can break a valid run
// by calling one too soon. The methods here return stand-ins for those
// functions, to be laid over the scope's own in a child hcl.EvalContext.

// UnknownFunctions returns stand-ins that do nothing and give an unknown value.
func (s *Scope) UnknownFunctions() map[string]function.Function {
	standIns := map[string]function.Function{}
	for name, fn := range s.Functions() {
		if ReadsOutside(name) {
			standIns[name] = standIn(fn, func(_ []cty.Value, ty cty.Type) (cty.Value, error) { return cty.UnknownVal(ty), nil })
		}
	}
	return standIns
}

// RecallingFunctions returns stand-ins for the file functions that give the
// result which is recorded in results, and call the scope's own function only
// where there is none. They add nothing to results, unless it is the scope's own.
func (s *Scope) RecallingFunctions(results *FunctionResults) map[string]function.Function {
	standIns := map[string]function.Function{}
	for name, fn := range s.Functions() {
		if recorded := strings.TrimPrefix(name, "core::"); filesystemFunctions.Has(recorded) {
			standIns[name] = standIn(fn, func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				if result := results.recall(recorded, args); result != cty.NilVal {
					return result, nil
				}
				return fn.Call(args)
			})
		}
	}
	return standIns
}

// standIn returns a function with the signature of fn. It asks fn for its type
// without the arguments' values, since templatefile would read its file to answer.
func standIn(fn function.Function, impl function.ImplFunc) function.Function {
	return function.New(&function.Spec{
		Params: fn.Params(), VarParam: fn.VarParam(), Impl: impl,
		Type: func(args []cty.Value) (cty.Type, error) {
			types := make([]cty.Type, len(args))
			for i, arg := range args {
				types[i] = arg.Type()
			}
			return fn.ReturnType(types)
		},
	})
}

// recall returns what a built-in function gave earlier in this run, or cty.NilVal.
func (f *FunctionResults) recall(name string, args []cty.Value) cty.Value {
	// Recording the call in an empty table gives its key, however that is computed.
	probe := NewFunctionResultsTable(nil)
	if f == nil || probe.CheckPrior(name, args, cty.True) != nil {
		return cty.NilVal
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range probe.results {
		return f.results[key].value
	}
	return cty.NilVal
}
