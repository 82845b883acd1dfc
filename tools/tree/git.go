package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// git runs commands on the assembled tree's repository, with none of the
// user's settings, so that every machine writes the same commits and patches.
type git struct {
	dir   string
	env   []string
	stdin string
}

func (p project) git() git {
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	g := git{dir: p.tree, env: inherited}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		g = g.with("GIT_"+role+"_NAME=tree", "GIT_"+role+"_EMAIL=", "GIT_"+role+"_DATE=2000-01-01T00:00:00Z")
	}
	return g.with("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR="+filepath.Join(p.tree, ".git"), "GIT_WORK_TREE="+p.tree)
}

// scratch returns a git with an index of its own, which leaves the files in
// the tree and their staging area alone.
func (p project) scratch() git {
	return p.git().with("GIT_INDEX_FILE=" + filepath.Join(p.tree, ".git", "scratch-index"))
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) reading(stdin string) git {
	g.stdin = stdin
	return g
}

// output returns exactly what the command printed.
func (g git) output(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = g.dir, g.env, strings.NewReader(g.stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

func (g git) run(args ...string) error {
	_, err := g.output(args...)
	return err
}

// id returns the object name that the command printed.
func (g git) id(args ...string) (string, error) {
	out, err := g.output(args...)
	return strings.TrimSpace(out), err
}

// paths returns the NUL-terminated paths that the command printed.
func (g git) paths(args ...string) ([]string, error) {
	out, err := g.output(args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// commit records the index as a commit.
func (g git) commit(message string, parents ...string) (string, error) {
	tree, err := g.id("write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.id(args...)
}
