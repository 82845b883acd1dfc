package planfile

import "github.com/hashicorp/terraform/internal/plans"

// PeekPlan is ReadPlan for a caller that changes nothing in the plan. The next
// ReadPlan returns the same one, so that an apply decodes the file only once.
func (r *Reader) PeekPlan() (plan *plans.Plan, err error) {
	r.peeked, err = r.ReadPlan()
	return r.peeked, err
}
