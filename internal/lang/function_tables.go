package lang

import (
	"maps"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/collections"
	"github.com/hashicorp/terraform/internal/lang/bulk"
	"github.com/hashicorp/terraform/internal/lang/funcs"
)

// functionTables holds the built-in functions for the scopes that share one
// [FunctionResults]. Building them costs more than most evaluations do.
type functionTables struct {
	mu     sync.Mutex // guards tables
	tables map[functionSettings]*functionTable
}

// functionTable has the functions for one combination of settings.
type functionTable struct {
	// builder is a scope whose only purpose is to build them.
	builder   *Scope
	functions func() map[string]function.Function
}

// functionSettings is all that the built-in functions take from their scope,
// its FunctionResults apart.
type functionSettings struct {
	baseDir               string
	pureOnly, consoleMode bool
	planTimestamp         time.Time
}

func (t *functionTables) of(s *Scope) *functionTable {
	t.mu.Lock()
	defer t.mu.Unlock()
	settings := functionSettings{s.BaseDir, s.PureOnly, s.ConsoleMode, s.PlanTimestamp}
	if t.tables == nil {
		t.tables = map[functionSettings]*functionTable{}
	}
	if t.tables[settings] == nil {
		builder := &Scope{
			BaseDir: s.BaseDir, PureOnly: s.PureOnly, ConsoleMode: s.ConsoleMode,
			PlanTimestamp: s.PlanTimestamp, FunctionResults: s.FunctionResults,
		}
		t.tables[settings] = &functionTable{builder, sync.OnceValue(func() map[string]function.Function {
			functions := builder.Functions()
			for name, fn := range functions {
				functions[name] = bulk.Converting(fn)
			}
			return functions
		})}
	}
	return t.tables[settings]
}

// borrowFunctions sets s.funcs from a shared table, and reports whether it could.
func (s *Scope) borrowFunctions() bool {
	if s.FunctionResults == nil {
		return false
	}
	table := s.FunctionResults.tables.of(s)
	if table.builder == s {
		return false
	}
	s.funcs = table.functions()

	external := map[string]function.Function{}
	for provider, fns := range s.ExternalFuncs.Provider {
		for name, fn := range fns {
			external["provider::"+provider+"::"+name] = fn
		}
	}
	if len(external) == 0 {
		return true
	}
	s.funcs = maps.Clone(s.funcs)
	maps.Copy(s.funcs, external)

	// Templates can call the external functions too.
	all := func() (map[string]function.Function, collections.Set[string], collections.Set[string]) {
		return s.funcs, filesystemFunctions, templateFunctions
	}
	for name, fn := range map[string]function.Function{
		"templatefile":   funcs.MakeTemplateFileFunc(s.BaseDir, all, s.checkedTemplates),
		"templatestring": funcs.MakeTemplateStringFunc(all),
	} {
		fn = funcs.WithDescription(name, fn)
		s.funcs[name], s.funcs["core::"+name] = fn, fn
	}
	return true
}
