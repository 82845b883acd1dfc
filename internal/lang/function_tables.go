package lang

import (
	"maps"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/collections"
	"github.com/hashicorp/terraform/internal/lang/funcs"
)

// functionTables holds the built-in functions for the scopes that share one
// [FunctionResults]. Building them costs more than most evaluations do.
type functionTables struct {
	mu sync.Mutex // guards builders

	// builders has, for each combination of settings, a scope whose only
	// purpose is to build and keep the table.
	builders map[functionSettings]*Scope
}

// functionSettings is all that the built-in functions take from their scope,
// its FunctionResults apart.
type functionSettings struct {
	baseDir               string
	pureOnly, consoleMode bool
	planTimestamp         time.Time
}

func (t *functionTables) builder(s *Scope) *Scope {
	t.mu.Lock()
	defer t.mu.Unlock()
	settings := functionSettings{s.BaseDir, s.PureOnly, s.ConsoleMode, s.PlanTimestamp}
	if t.builders == nil {
		t.builders = map[functionSettings]*Scope{}
	}
	if t.builders[settings] == nil {
		t.builders[settings] = &Scope{
			BaseDir: s.BaseDir, PureOnly: s.PureOnly, ConsoleMode: s.ConsoleMode,
			PlanTimestamp: s.PlanTimestamp, FunctionResults: s.FunctionResults,
		}
	}
	return t.builders[settings]
}

// borrowFunctions sets s.funcs from a shared table, and reports whether it could.
func (s *Scope) borrowFunctions() bool {
	if s.FunctionResults == nil {
		return false
	}
	builder := s.FunctionResults.tables.builder(s)
	if builder == s {
		return false
	}
	s.funcs = builder.Functions()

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
