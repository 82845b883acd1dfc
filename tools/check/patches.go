package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// lineBudget is how many lines all the patches may add to upstream's Go files.
// It keeps a move to another upstream version a small job.
const lineBudget = 600

// fileEdit is what one patch does to one Go file.
type fileEdit struct {
	patch, file    string
	added, removed []string
}

// readEdits lists the edits in the order in which they are applied.
func readEdits() (edits []fileEdit, err error) {
	patches, err := fs.Glob(os.DirFS("."), "patches/*.patch")
	if err != nil {
		return nil, err
	}
	for _, patch := range patches {
		src, err := os.ReadFile(patch)
		if err != nil {
			return nil, err
		}
		for _, diff := range strings.Split("\n"+string(src), "\ndiff --git a/")[1:] {
			edit := fileEdit{patch: patch}
			edit.file, _, _ = strings.Cut(diff, " ")
			_, hunks, _ := strings.Cut(diff, "\n@@")
			for line := range strings.Lines(hunks) {
				switch line[0] {
				case '+':
					edit.added = append(edit.added, strings.TrimSpace(line[1:]))
				case '-':
					edit.removed = append(edit.removed, strings.TrimSpace(line[1:]))
				}
			}
			if path.Ext(edit.file) == ".go" {
				edits = append(edits, edit)
			}
		}
	}
	return edits, nil
}

// patchedFiles returns how many lines the patches add to each Go file that they touch.
func patchedFiles() (map[string]int, error) {
	edits, err := readEdits()
	added := map[string]int{}
	for _, edit := range edits {
		added[edit.file] += len(edit.added)
	}
	return added, err
}

func checkPatches() error { return errors.Join(checkBudget(), checkIndependent(), checkFormatted()) }

func checkBudget() error {
	added, err := patchedFiles()
	if err != nil {
		return err
	}
	total := 0
	for lines := range maps.Values(added) {
		total += lines
	}
	summary := fmt.Sprintf("the patches add %d lines to upstream's Go files, of %d allowed", total, lineBudget)
	if total > lineBudget {
		return fmt.Errorf("%s; move logic into files of ours", summary)
	}
	fmt.Println(summary)
	return nil
}

// checkIndependent refuses a patch that rewrites a line of an earlier one, which
// could then not be dropped alone. A line of two words, such as "return err", is no one's.
func checkIndependent() error {
	edits, err := readEdits()
	errs := []error{err}
	for i, later := range edits {
		for _, earlier := range edits[:i] {
			for _, line := range later.removed {
				if earlier.file == later.file && len(strings.Fields(line)) > 2 && slices.Contains(earlier.added, line) {
					errs = append(errs, fmt.Errorf("%s rewrites %q, which %s added to %s", later.patch, line, earlier.patch, later.file))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// checkFormatted refuses a patched file that gofmt would change.
func checkFormatted() error {
	files, err := patchedFiles()
	errs := []error{err}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		src, err := os.ReadFile(filepath.Join(treeDir, file))
		if err != nil {
			return err
		}
		if formatted, err := format.Source(src); err != nil || !bytes.Equal(formatted, src) {
			errs = append(errs, fmt.Errorf("the patches leave %s failing gofmt", file))
		}
	}
	return errors.Join(errs...)
}
