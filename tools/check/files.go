package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// lineBudget is how many lines all the patches may add to upstream's Go files.
// It keeps a move to another upstream version a small job.
const lineBudget = 600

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

// patchedFiles returns how many lines the patches add to each Go file that they touch.
func patchedFiles() (map[string]int, error) {
	patches, err := fs.Glob(os.DirFS("."), "patches/*.patch")
	if err != nil {
		return nil, err
	}
	added := map[string]int{}
	for _, patch := range patches {
		src, err := os.ReadFile(patch)
		if err != nil {
			return nil, err
		}
		for _, diff := range strings.Split("\n"+string(src), "\ndiff --git a/")[1:] {
			file, _, _ := strings.Cut(diff, " ")
			_, hunks, _ := strings.Cut(diff, "\n@@")
			if path.Ext(file) == ".go" {
				added[file] += strings.Count(hunks, "\n+")
			}
		}
	}
	return added, nil
}

// ownFiles returns our Go files, by their paths in the tree.
func ownFiles() ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS("."), "internal", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(file) == ".go":
			files = append(files, file)
		}
		return nil
	})
	return files, err
}

// ownPackages returns our Go files, and their folders or those that were asked for.
func ownPackages(asked []string) (files, packages []string, err error) {
	if files, err = ownFiles(); err != nil {
		return nil, nil, err
	}
	packages, err = packagesOf(files, asked)
	return files, packages, err
}

// packagesOf returns the folders of the files, or those of them that were asked for.
func packagesOf(files, asked []string) ([]string, error) {
	folders := map[string]bool{}
	for _, file := range files {
		folders[path.Dir(file)] = true
	}
	all := slices.Sorted(maps.Keys(folders))
	if len(asked) == 0 {
		return all, nil
	}
	for _, pkg := range asked {
		if !folders[pkg] {
			return nil, fmt.Errorf("%s is not one of: %s", pkg, strings.Join(all, " "))
		}
	}
	return asked, nil
}
