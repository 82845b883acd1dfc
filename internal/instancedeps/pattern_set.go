package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// PatternSet matches instances against many patterns at once. It is immutable.
type PatternSet struct {
	patterns []Pattern
	// literal indexes the patterns without wildcards by their text.
	literal map[string][]int
	wild    []int
}

func NewPatternSet(patterns []Pattern) *PatternSet {
	s := &PatternSet{patterns: patterns, literal: map[string][]int{}}
	for i, p := range patterns {
		if addr, ok := p.Literal(); ok {
			s.literal[addr.String()] = append(s.literal[addr.String()], i)
		} else {
			s.wild = append(s.wild, i)
		}
	}
	return s
}

// Matching returns the indexes of the patterns that match, in order. Its cost
// does not grow with the number of literal patterns.
func (s *PatternSet) Matching(addr addrs.AbsResourceInstance) []int {
	var found []int
	try := func(indexes []int) {
		for _, i := range indexes {
			if s.patterns[i].Matches(addr) {
				found = append(found, i)
			}
		}
	}
	try(s.wild)
	if len(s.literal) > 0 {
		for _, container := range containers(addr) {
			try(s.literal[container])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// containers lists the text of every literal pattern that can match the instance.
func containers(addr addrs.AbsResourceInstance) []string {
	texts := []string{"", addr.String(), addr.ContainingResource().String()}
	for i := range addr.Module {
		module := addr.Module[:i+1]
		texts = append(texts, module.String(), module.ContainingModule().String())
	}
	return texts
}
