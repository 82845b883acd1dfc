package explain

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// fills are pale enough for black text. The label names the action too.
var fills = map[Action]string{
	NoOp: "#ffffff", Create: "#c8e6c9", Read: "#b3e5fc", Update: "#fff3b0", Replace: "#ffcc99",
	Delete: "#ffb3b3", Forget: "#e1bee7", Deferred: "#d0d4f5", LeftOut: "#e0e0e0",
}

// modules splits the nodes, which are in order, by module instance. As in
// stock's graph the boxes do not nest, which Graphviz lays out better.
func (d Drawing) modules() (runs [][]*Node) {
	for i, n := range d.nodes {
		if i == 0 || !n.module.Equal(d.nodes[i-1].module) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], n)
	}
	return runs
}

// caption returns the lines of a node's label, without the module of its box.
func (n *Node) caption() []string {
	name := n.name()
	if !n.module.IsRoot() {
		name = strings.Replace(name, n.module.String()+".", "", 1)
	}
	if status := n.status(); status != "" {
		return []string{name, status}
	}
	return []string{name}
}

// Graphviz gives meaning to backslashes and to entities, even between quotes.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotString(lines ...string) string {
	return `"` + strings.Join(each(lines, dotEscaper.Replace), `\n`) + `"`
}

// WriteDOT writes the drawing for Graphviz. Arrows point at dependencies.
func (d Drawing) WriteDOT(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, `digraph G {
  rankdir = "RL";
  fontname = "sans-serif";
  node [shape = rect, fontname = "sans-serif"];
  edge [fontname = "sans-serif"];
`)
	for _, nodes := range d.modules() {
		module, indent := nodes[0].module, "  "
		if !module.IsRoot() {
			indent = "    "
			fmt.Fprintf(out, "  subgraph %s {\n    label = %s;\n", dotString("cluster_"+module.String()), dotString(module.String()))
		}
		for _, n := range nodes {
			attrs := []string{"label=" + dotString(n.caption()...)}
			if n.addr.IsGroup() {
				attrs = append(attrs, "shape=box3d")
			} else if !n.isInstance() {
				attrs = append(attrs, "shape=note")
			}
			if n.action != "" {
				attrs = append(attrs, "style=filled", "fillcolor="+dotString(fills[n.action]))
			}
			fmt.Fprintf(out, "%s%s [%s];\n", indent, dotString(n.id), strings.Join(attrs, ", "))
		}
		if !module.IsRoot() {
			fmt.Fprint(out, "  }\n")
		}
	}
	for _, e := range d.edges {
		var attrs []string
		switch {
		case e.role == member:
			attrs = append(attrs, "style=dotted", "arrowhead=none")
		case e.role == recorded:
			attrs = append(attrs, "style=dashed")
		case e.wide:
			attrs = append(attrs, "penwidth=3")
		}
		if label := e.label(); label != "" {
			attrs = append(attrs, "label="+dotString(" "+label)) // or a thick line touches it
		}
		fmt.Fprintf(out, "  %s -> %s", dotString(e.dependent.id), dotString(e.dependency.id))
		if len(attrs) > 0 {
			fmt.Fprintf(out, " [%s]", strings.Join(attrs, ", "))
		}
		fmt.Fprint(out, ";\n")
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}

// Mermaid reads HTML, Markdown and some of its own statements inside a label, so
// all but the harmless characters become entity codes. An underscore or a space
// is harmless within a word or phrase, but for the statement "direction TB".
var mermaidUnsafe = regexp.MustCompile(`[^\pL\pN.\[\] _-]|\b_+|_+\b|  +|direction `)

func mermaidString(lines ...string) string {
	escape := func(line string) string {
		return mermaidUnsafe.ReplaceAllStringFunc(line, func(unsafe string) string {
			var codes strings.Builder
			for _, c := range unsafe {
				fmt.Fprintf(&codes, "#%d;", c)
				// Even after decoding, Mermaid looks for \n, $$maths$$ and fa:fa-icon.
				if strings.ContainsRune(`\$:`, c) {
					codes.WriteString("<wbr>")
				}
			}
			return codes.String()
		})
	}
	return `"` + strings.Join(each(lines, escape), "<br>") + `"`
}

// WriteMermaid writes the drawing as a flowchart.
func (d Drawing) WriteMermaid(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "flowchart RL\n")
	ids, classes := map[*Node]int{}, map[string]string{}
	for i, nodes := range d.modules() {
		module, indent := nodes[0].module, "  "
		if !module.IsRoot() {
			indent = "    "
			fmt.Fprintf(out, "  subgraph m%d [%s]\n", i, mermaidString(module.String()))
		}
		for _, n := range nodes {
			ids[n] = len(ids)
			shape := "[%s]"
			if n.addr.IsGroup() {
				shape = "[[%s]]"
			} else if !n.isInstance() {
				shape = "([%s])"
			}
			fmt.Fprintf(out, "%sn%d"+shape, indent, ids[n], mermaidString(n.caption()...))
			if class := strings.ReplaceAll(string(n.action), "-", ""); class != "" {
				classes[class] = fills[n.action]
				fmt.Fprint(out, ":::"+class)
			}
			fmt.Fprint(out, "\n")
		}
		if !module.IsRoot() {
			fmt.Fprint(out, "  end\n")
		}
	}
	for _, e := range d.edges {
		arrow := "-->"
		switch {
		case e.role == member:
			arrow = "-.-"
		case e.role == recorded:
			arrow = "-.->"
		case e.wide:
			arrow = "==>"
		}
		if label := e.label(); label != "" {
			arrow += "|" + mermaidString(label) + "|"
		}
		fmt.Fprintf(out, "  n%d %s n%d\n", ids[e.dependent], arrow, ids[e.dependency])
	}
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		fmt.Fprintf(out, "  classDef %s fill:%s,color:#000000\n", class, classes[class])
	}
	return out.Flush()
}
