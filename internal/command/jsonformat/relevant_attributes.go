package jsonformat

import (
	"slices"

	"github.com/hashicorp/terraform/internal/command/jsonplan"
)

// relevantAttributesFinder returns a function that lists the attributes of the
// plan that can concern a resource instance: its own, and those with no address.
func relevantAttributesFinder(plan Plan) func(address string) []jsonplan.ResourceAttr {
	byAddress := map[string][]jsonplan.ResourceAttr{}
	for _, attr := range plan.RelevantAttributes {
		byAddress[attr.Resource] = append(byAddress[attr.Resource], attr)
	}
	return func(address string) []jsonplan.ResourceAttr {
		return slices.Concat(byAddress[""], byAddress[address])
	}
}
