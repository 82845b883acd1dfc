package configs

import "github.com/hashicorp/hcl/v2"

// refuseOwnBlock is validateSelfReferences, for a block that has only one instance. With
// count or for_each a condition may read other instances, which the plan looks into.
func (r *Resource) refuseOwnBlock(rule *CheckRule, checkType string) hcl.Diagnostics {
	if r.Count != nil || r.ForEach != nil {
		return nil
	}
	return rule.validateSelfReferences(checkType, r.Addr())
}

// SelfReferencesInConditions returns stock's errors for the conditions that refer to their own block.
func (r *Resource) SelfReferencesInConditions() (diags hcl.Diagnostics) {
	for _, rule := range r.Preconditions {
		diags = append(diags, rule.validateSelfReferences("precondition", r.Addr())...)
	}
	for _, rule := range r.Postconditions {
		diags = append(diags, rule.validateSelfReferences("postcondition", r.Addr())...)
	}
	return diags
}
