package lang

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/configs"
)

func init() { configs.TestFunctions = TestingFunctions }

// checkedTemplates has templatefile give the same result each time, unless the template
// calls an impure function. It then gives an unknown value where those do.
func (s *Scope) checkedTemplates(render function.ImplFunc) function.ImplFunc {
	checked := immutableResults("templatefile", s.FunctionResults)(render)
	return func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		result, err := checked(args, ty)
		if err == nil || s.PureOnly {
			return result, err
		}
		planning := &Scope{BaseDir: s.BaseDir, PureOnly: true, ExternalFuncs: s.ExternalFuncs, PlanTimestamp: s.PlanTimestamp}
		if planned, planErr := planning.Functions()["templatefile"].Call(args); planErr == nil && !planned.IsWhollyKnown() {
			return render(args, ty)
		}
		return result, err
	}
}
