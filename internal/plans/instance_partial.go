package plans

import "github.com/hashicorp/terraform/internal/instancedeps"

// Deferrals lists what a later plan must take up. The plan may be nil.
func (p *Plan) Deferrals() []instancedeps.Deferral {
	if p == nil || p.InstanceDeps == nil {
		return nil
	}
	return p.InstanceDeps.Deferrals
}

// Causes says what makes the plan replace what.
func (p *Plan) Causes() instancedeps.Causes {
	if p.InstanceDeps == nil {
		return nil
	}
	return p.InstanceDeps.Causes
}

// Failures lists what the plan leaves out because something failed to plan. The plan may be nil.
func (p *Plan) Failures() []instancedeps.Failure {
	if p == nil || p.InstanceDeps == nil {
		return nil
	}
	return p.InstanceDeps.Failures
}
