package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// patch is one file of patches/, and its place in the tree's history.
type patch struct {
	path   string
	header string // the description above the first diff
	diff   string
	parent string // the commit that the patch applies to
	commit string // the result
}

func (p patch) name() string { return filepath.Base(p.path) }

// assemble brings the tree up to date, and returns the patches in order.
func (p project) assemble() ([]patch, error) {
	patches, head, err := p.series()
	if err != nil {
		return nil, err
	}
	if err := p.git().run("checkout", "--quiet", "--detach", head); err != nil {
		return nil, fmt.Errorf("tree/ has edits that were not written back, in files whose patches have changed since. "+
			"Set them aside with \"git -C tree stash\", run make, then \"git -C tree stash pop\".\n%w", err)
	}
	return patches, p.link()
}

// series commits each patch on top of upstream, without touching the files in
// the tree. It also returns the last commit.
func (p project) series() ([]patch, string, error) {
	if _, err := os.Stat(filepath.Join(p.tree, ".git", "HEAD")); err != nil {
		if err := os.MkdirAll(p.tree, 0o755); err != nil {
			return nil, "", err
		}
		if err := p.git().run("init", "--quiet"); err != nil {
			return nil, "", err
		}
		// Without this setting the checkout can be moved.
		_ = p.git().run("config", "--unset", "core.worktree")
	}
	head, err := p.upstream()
	if err != nil {
		return nil, "", err
	}
	g := p.scratch()
	if err := g.run("read-tree", head); err != nil {
		return nil, "", err
	}
	patches, err := p.readPatches()
	if err != nil {
		return nil, "", err
	}
	for i := range patches {
		patch := &patches[i]
		if patch.diff != "" {
			if err := g.reading(patch.diff).run("apply", "--cached", "--whitespace=nowarn"); err != nil {
				return nil, "", fmt.Errorf("patches/%s does not apply: %w", patch.name(), err)
			}
		}
		patch.parent = head
		if head, err = g.commit(patch.name(), head); err != nil {
			return nil, "", err
		}
		patch.commit = head
	}
	return patches, head, nil
}

func (p project) readPatches() ([]patch, error) {
	dir := filepath.Join(p.root, "patches")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var patches []patch
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".patch" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		end := strings.Index("\n"+text, "\ndiff --git ")
		if end < 0 {
			end = len(text)
		}
		if strings.Contains(text[:end], "\n@@ -") {
			return nil, fmt.Errorf("patches/%s has a hunk with no \"diff --git\" line above it; write it as \"git diff\" does", entry.Name())
		}
		patches = append(patches, patch{path: path, header: text[:end], diff: text[end:]})
	}
	return patches, nil
}

// readText returns a file without the line ends and byte order mark of Windows.
func readText(path string) (string, error) {
	src, err := os.ReadFile(path)
	return strings.ReplaceAll(strings.TrimPrefix(string(src), "\ufeff"), "\r\n", "\n"), err
}
