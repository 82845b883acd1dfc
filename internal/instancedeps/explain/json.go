package explain

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// formatVersion follows Terraform's rule: the minor part grows with additions,
// and the major part with anything that would break a reader.
const formatVersion = "1.0"

type jsonHeader struct {
	FormatVersion string     `json:"format_version"`
	Nodes         []jsonNode `json:"nodes"`
}

type jsonNode struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Module      string `json:"module,omitempty"`
	Action      Action `json:"action,omitempty"`
	UnknownKeys bool   `json:"unknown_keys,omitempty"`

	StateOnly         []string `json:"state_only,omitempty"`
	ConfigurationOnly []string `json:"configuration_only,omitempty"`
	Unrecorded        bool     `json:"unrecorded,omitempty"`
	FirstCauses       []string `json:"first_causes,omitempty"`
}

type jsonEdge struct {
	Dependent  string    `json:"dependent"`
	Dependency string    `json:"dependency"`
	Role       role      `json:"role"`
	Wide       bool      `json:"wide,omitempty"`
	Via        []jsonHop `json:"via,omitempty"`
	Unrecorded bool      `json:"unrecorded,omitempty"`
}

type jsonHop struct {
	Text    string                `json:"text,omitempty"`
	Widened instancedeps.Widening `json:"widened,omitempty"`
	File    string                `json:"file,omitempty"`
	Line    int                   `json:"line,omitempty"`
}

// WriteJSON writes the drawing's nodes and edges.
func (d Drawing) WriteJSON(w io.Writer) error {
	return encoder(w).Encode(struct {
		jsonHeader
		Edges []jsonEdge `json:"edges"`
	}{header(d.nodes), each(d.edges, marshalEdge)})
}

// WriteJSON writes every edge on either side of the subjects, within the limits.
func (y Why) WriteJSON(w io.Writer) error {
	var up, down Drawing
	if !y.limits.NoDependencies {
		up = reach(toDependencies, y.subjects, y.limits.Depth)
	}
	if !y.limits.NoDependents {
		down = reach(toDependents, y.subjects, y.limits.Depth)
	}
	nodes, first := header(slices.Concat(up.nodes, down.nodes)), y.graph.causes.First()
	for i := range nodes.Nodes {
		nodes.Nodes[i].FirstCauses = first[nodes.Nodes[i].ID]
	}
	return encoder(w).Encode(struct {
		jsonHeader
		Subjects     []string   `json:"subjects"`
		Dependencies []jsonEdge `json:"dependencies"`
		Dependents   []jsonEdge `json:"dependents"`
	}{
		nodes, each(y.subjects, func(n *Node) string { return n.id }),
		each(up.edges, marshalEdge), each(down.edges, marshalEdge),
	})
}

// WriteJSON writes the chain, which is empty if there is none.
func (c Chain) WriteJSON(w io.Writer) error {
	var nodes []*Node
	for _, e := range c.edges {
		nodes = append(nodes, e.dependent, e.dependency)
	}
	return encoder(w).Encode(struct {
		jsonHeader
		Chain []jsonEdge `json:"chain"`
	}{header(nodes), each(c.edges, marshalEdge)})
}

func encoder(w io.Writer) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

func header(nodes []*Node) jsonHeader {
	return jsonHeader{formatVersion, each(slices.Compact(slices.SortedFunc(slices.Values(nodes), byRank)), marshalNode)}
}

func marshalNode(n *Node) jsonNode {
	j := jsonNode{ID: n.id, Kind: string(n.addr.Kind), Module: n.module.String(), Action: n.action, UnknownKeys: n.unknown}
	if n.addr.IsGroup() {
		j.Kind = "group"
	}
	if d := n.disagreement; d != nil {
		j.StateOnly, j.ConfigurationOnly, j.Unrecorded = each(d.stateOnly, entryID), each(d.configurationOnly, entryID), d.unrecorded
	}
	return j
}

func marshalEdge(e *Edge) jsonEdge {
	return jsonEdge{e.dependent.id, e.dependency.id, e.role, e.wide, each(e.hops(), func(hop instancedeps.Hop) jsonHop { return jsonHop(hop) }), e.unrecorded}
}

// each never returns nil, which JSON would write as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
