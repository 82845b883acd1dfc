package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// save writes the edits in the tree back: those to the given files, or all.
// An edit goes into the patch whose name contains into, or, without one, into
// the last patch that touches its file.
func (p project) save(into string, files []string) error {
	if err := p.adopt(); err != nil {
		return err
	}
	patches, err := p.assemble()
	if err != nil {
		return err
	}
	edited, err := p.git().paths(append([]string{"diff", "-z", "--name-only", "HEAD", "--"}, files...)...)
	if err != nil {
		return err
	}
	owner := make(map[string]int, len(edited))
	for _, file := range edited {
		if owner[file], err = p.receiver(patches, into, file); err != nil {
			return err
		}
	}

	if err := p.cleanLineEnds(edited); err != nil {
		return err
	}

	// Work out every patch before writing any, so that a conflict changes nothing.
	g := p.scratch()
	var before string
	for i, patch := range patches {
		if i == 0 {
			before = patch.parent
		}
		if err := g.run("read-tree", patch.commit); err != nil {
			return err
		}
		for _, file := range edited {
			if owner[file] > i {
				continue
			}
			if err := p.stageEdit(patch, file); err != nil {
				return err
			}
		}
		after, err := g.id("write-tree")
		if err != nil {
			return err
		}
		diff, err := g.output("diff-tree", "--patch", "--no-renames", before, after)
		if err != nil {
			return err
		}
		diff = blobNames.ReplaceAllString(diff, "")
		if hunkLines.ReplaceAllString(diff, "") != hunkLines.ReplaceAllString(patch.diff, "") {
			patches[i].diff = diff
		}
		before = after
	}
	for _, patch := range patches {
		if err := os.WriteFile(patch.path, []byte(patch.header+patch.diff), 0o644); err != nil {
			return err
		}
	}
	_, head, err := p.series()
	if err != nil {
		return err
	}
	return p.git().run("reset", "--quiet", head)
}

// cleanLineEnds keeps an editor's line ends from putting whole files into a patch.
func (p project) cleanLineEnds(files []string) error {
	for _, file := range files {
		path := filepath.Join(p.tree, file)
		text, err := readText(path)
		if err != nil {
			return fmt.Errorf("a patch cannot remove a file: %w", err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// blobNames matches the lines of a diff that change with every edit to a file.
var blobNames = regexp.MustCompile(`(?m)^index [0-9a-f]+\.\.[0-9a-f]+.*\n`)

// hunkLines matches the line numbers of a hunk. A patch that an earlier one has
// merely shifted still applies, and is left as it is.
var hunkLines = regexp.MustCompile(`(?m)^@@ [-+0-9, ]+ @@`)

// receiver returns the index of the patch that takes the edits to file.
func (p project) receiver(patches []patch, into, file string) (int, error) {
	if into != "" {
		var found []int
		for i, patch := range patches {
			if strings.Contains(patch.name(), into) {
				found = append(found, i)
			}
		}
		if len(found) != 1 {
			return 0, fmt.Errorf("%d patches have %q in their name; for a new one, first write its header to patches/NN-NAME.patch", len(found), into)
		}
		return found[0], nil
	}
	for i, patch := range slices.Backward(patches) {
		if strings.Contains(patch.diff, "diff --git a/"+file+" ") {
			return i, nil
		}
	}
	return 0, fmt.Errorf("no patch touches %s yet; choose one with \"make patches PATCH=NAME FILES=%s\"", file, file)
}

// stageEdit puts into the scratch index the file as it stands after patch,
// with the unsaved edit merged in.
func (p project) stageEdit(patch patch, file string) error {
	g := p.scratch()
	var versions []string
	for i, commit := range []string{patch.commit, "HEAD"} {
		content, err := g.output("cat-file", "blob", commit+":"+file)
		if err != nil {
			return err
		}
		path := filepath.Join(p.tree, ".git", fmt.Sprint("scratch-version-", i))
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
		versions = append(versions, path)
	}
	merged, err := g.output("merge-file", "--stdout", versions[0], versions[1], file)
	if err != nil {
		return fmt.Errorf("the edit to %s cannot go into %s: it overlaps a later patch: %w", file, patch.name(), err)
	}
	blob, err := g.reading(merged).id("hash-object", "-w", "--stdin")
	if err != nil {
		return err
	}
	return g.run("update-index", "--cacheinfo", "100644,"+blob+","+file)
}
