// Command tree assembles upstream Terraform, our patches and our own files
// into one Go module, and writes edits made there back to the repository.
//
// The assembled tree is a git repository whose history is upstream followed by
// one commit for each patch. An edit that was not written back is therefore an
// ordinary uncommitted change, which git itself refuses to overwrite.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

const usage = `usage, from the repository's root:
  tree assemble                     bring tree/ up to date
  tree save [-patch NAME] [FILE...] write edits in tree/ back`

// project locates the repository and the tree assembled inside it.
type project struct {
	root string
	tree string
}

func newProject(root string) project {
	return project{root: root, tree: filepath.Join(root, "tree")}
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "tree:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	p := newProject(root)
	switch {
	case len(args) == 1 && args[0] == "assemble":
		_, err := p.assemble()
		return err
	case len(args) > 0 && args[0] == "save":
		flags := flag.NewFlagSet("save", flag.ContinueOnError)
		patch := flags.String("patch", "", "the patch that receives the edits")
		if err := flags.Parse(args[1:]); err != nil {
			return err
		}
		return p.save(*patch, flags.Args())
	default:
		return errors.New(usage)
	}
}
