package provenance

// This file notes which collections a value was picked from. The sources alone
// cannot tell: disks[k].size picks an element of disks, though it may be a constant.
// Such a pick answers the questions about that collection (shape.go).
//
// A collection is known by its token, a set without members that goes into whatever
// is picked from it. A token that gets lost leaves a question open, which is wider.

// newToken returns the token of a new collection. A pick from it is also a pick from
// the collection that it was made of, whose token is origin, if there is one.
func newToken(origin *Set) *Set {
	token := &Set{isToken: true, summary: summary{traits: picks}}
	if origin != nil {
		token.parts = []*Set{origin}
	}
	return token
}

// tokens lists the tokens in the set.
func (s *Set) tokens() (tokens []*Set) {
	if !s.is(picks) {
		return nil
	}
	seen := map[*Set]bool{}
	var walk func(*Set)
	walk = func(s *Set) {
		if !s.is(picks) || seen[s] {
			return
		}
		if seen[s] = true; s.isToken {
			tokens = append(tokens, s)
		}
		for _, part := range s.parts {
			walk(part)
		}
	}
	walk(s)
	return tokens
}

// maxTokens bounds what each reader of a large collection has to look through.
const maxTokens = 32

// fewTokens returns the tokens of a set by themselves, or nil if they are many.
func (s *Set) fewTokens() *Set {
	if tokens := s.tokens(); len(tokens) <= maxTokens {
		return Union(tokens...)
	}
	return nil
}
