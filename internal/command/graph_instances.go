package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/terraform/internal/command/arguments"
	"github.com/hashicorp/terraform/internal/instancedeps/explain"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

const instanceGraphHelp = `

Options for the graph of instances:

  -type=instances  Draw each resource instance and what it depends on, coloured
                   by planned action. This plans without refreshing, and
                   changes nothing.

  -format=FORMAT   Write dot, which is the default, mermaid or json.

  -target=address  Draw only this and what it depends on or, for a saved
                   destroy plan, what depends on it. Takes [*] and * as
                   "terraform plan" does, and can be given more than once.
` + graphSourceHelp

var graphFormats = map[string]func(explain.Drawing, io.Writer) error{
	"dot": explain.Drawing.WriteDOT, "mermaid": explain.Drawing.WriteMermaid, "json": explain.Drawing.WriteJSON,
}

// wantsInstanceGraph looks ahead for -type=instances, which has options that the
// other types must go on refusing. As in any flag set, the last -type counts.
func wantsInstanceGraph(args []string) (wants bool) {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if name == "-type" || name == "--type" {
			wants = value == "instances"
		}
	}
	return wants
}

func (c *GraphCommand) runInstances(args []string) int {
	source := newGraphSource(&c.Meta, "graph")
	return source.exit(c.drawInstances(source, args))
}

func (c *GraphCommand) drawInstances(source *graphSource, args []string) tfdiags.Diagnostics {
	var targets arguments.FlagStringSlice
	source.flags.Var(&targets, "target", "target")
	source.flags.String("type", "", "type")
	format := source.flags.String("format", "dot", "format")
	rest, diags := source.parse(args)
	switch {
	case diags.HasErrors():
		return diags
	case len(rest) > 0:
		return failure("Too many command line arguments", "To draw a part of the graph, use -target. To use another folder, use the global -chdir option.")
	case graphFormats[*format] == nil:
		return failure("Unsupported graph format", fmt.Sprintf(`The -format option must be "dot", "mermaid" or "json", not %q.`, *format))
	}
	patterns, diags := parsePatterns(targets)
	if diags.HasErrors() {
		return diags
	}
	g, diags := source.load()
	if diags.HasErrors() {
		return diags
	}
	nodes, diags := selectNodes(g, patterns...)
	if diags.HasErrors() {
		return diags
	}
	drawing := g.Cut(nodes)
	if len(patterns) == 0 {
		drawing = g.Whole()
	}
	return diags.Append(graphFormats[*format](drawing, c.Streams.Stdout.File))
}
