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
