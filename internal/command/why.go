package command

import (
	"errors"
	"io"
	"strconv"

	"github.com/hashicorp/terraform/internal/instancedeps/explain"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// WhyCommand explains the dependencies of instances.
type WhyCommand struct {
	Meta
}

func (c *WhyCommand) Run(args []string) int {
	args = c.process(args)
	source := newGraphSource(&c.Meta, "why")
	return source.exit(c.explain(source, args))
}

func (c *WhyCommand) explain(source *graphSource, args []string) tfdiags.Diagnostics {
	asJSON := source.flags.Bool("json", false, "json")
	full := source.flags.Bool("full", false, "full")
	var limits explain.Limits
	source.flags.Func("depth", "depth", func(text string) (err error) {
		if limits.Depth, err = strconv.Atoi(text); err != nil || limits.Depth < 1 {
			return errors.New("it must be a whole number, 1 or more")
		}
		return nil
	})
	source.flags.Func("only", "only", func(side string) error {
		if limits.NoDependencies, limits.NoDependents = side == "dependents", side == "dependencies"; limits.NoDependencies == limits.NoDependents {
			return errors.New(`it must be "dependencies" or "dependents"`)
		}
		return nil
	})
	addresses, diags := source.parse(args)
	if diags.HasErrors() {
		return diags
	}
	if len(addresses) != 1 && len(addresses) != 2 {
		return failure("Expected one or two addresses", "Give one address to see its dependencies and dependents, or two to see the chain between them.")
	}
	if len(addresses) == 2 && limits != (explain.Limits{}) {
		return failure("Expected one address", "The -depth and -only options limit the trees around one address. A chain between two is shown whole.")
	}
	patterns, diags := parsePatterns(addresses)
	if diags.HasErrors() {
		return diags
	}
	g, diags := source.load()
	if diags.HasErrors() {
		return diags
	}
	var sides [][]*explain.Node
	for _, pattern := range patterns {
		nodes, moreDiags := selectNodes(g, pattern)
		sides, diags = append(sides, nodes), diags.Append(moreDiags)
	}
	if diags.HasErrors() {
		return diags
	}

	var err error
	switch out := c.Streams.Stdout.File; {
	case len(sides) == 1 && *asJSON:
		err = g.Why(sides[0], limits).WriteJSON(out)
	case len(sides) == 1:
		_, err = io.WriteString(out, g.Why(sides[0], limits).Text(*full))
	case *asJSON:
		err = g.Chain(sides[0], sides[1]).WriteJSON(out)
	default:
		_, err = io.WriteString(out, g.Chain(sides[0], sides[1]).Text(patterns[0].String(), patterns[1].String()))
	}
	return diags.Append(err)
}

func (c *WhyCommand) Help() string {
	return `Usage: terraform [global options] why [options] ADDRESS [ADDRESS]

  With one address, shows what it depends on and what depends on it, with the
  file and line of each reference. With two, shows the shortest chain of
  dependencies between them.

  An address names an instance, a resource, a module or a root output. In it,
  [*] stands for any key, and * in a name for any run of characters.

  This command plans without refreshing, and changes nothing.

Options:

  -depth=n         Go no further than n instances from the address.

  -only=side       Show only "dependencies", or only "dependents".

  -full            Show everything. By default, long lists are abridged.

  -json            Write the whole answer as JSON.
` + graphSourceHelp
}

func (c *WhyCommand) Synopsis() string {
	return "Show what an instance depends on, and what depends on it"
}
