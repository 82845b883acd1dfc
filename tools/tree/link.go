package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownDir holds our files, at the paths they take in the tree.
const ownDir = "internal"

// link makes the tree hold a symbolic link to each of our files, and to no other.
func (p project) link() error {
	own, err := p.ownFiles()
	if err != nil {
		return err
	}
	err = walkFiles(p.tree, func(rel string, entry fs.DirEntry) error {
		if entry.Type()&fs.ModeSymlink != 0 && !slices.Contains(own, rel) {
			return os.Remove(filepath.Join(p.tree, rel))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, rel := range own {
		if err := p.linkFile(rel); err != nil {
			return err
		}
	}
	// Hiding the links leaves "git -C tree status" to show only edits.
	exclude := "/" + filepath.ToSlash(strings.Join(own, "\n/")) + "\n"
	info := filepath.Join(p.tree, ".git", "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "exclude"), []byte(exclude), 0o644)
}

func (p project) linkFile(rel string) error {
	link := filepath.Join(p.tree, rel)
	if info, err := os.Lstat(link); err == nil {
		if info.Mode()&fs.ModeSymlink != 0 {
			return nil
		}
		return fmt.Errorf("tree/%s is a file where a link to ours belongs. "+
			"If an editor replaced the link, \"make patches\" writes it back; if the name is upstream's, rename our file", rel)
	}
	target, err := filepath.Rel(filepath.Dir(link), filepath.Join(p.root, rel))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, link)
}

// adopt moves into the repository each Go file that was made in the tree, and
// each file that an editor wrote in place of a link.
func (p project) adopt() error {
	own, err := p.ownFiles()
	if err != nil {
		return err
	}
	untracked, err := p.git().paths("ls-files", "-z", "--others", "--", ownDir)
	if err != nil {
		return err
	}
	for _, rel := range untracked {
		rel = filepath.FromSlash(rel)
		from, to := filepath.Join(p.tree, rel), filepath.Join(p.root, rel)
		info, err := os.Lstat(from)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || (filepath.Ext(rel) != ".go" && !slices.Contains(own, rel)) {
			continue
		}
		if ours, err := os.Stat(to); err == nil && ours.ModTime().After(info.ModTime()) {
			return fmt.Errorf("%s and tree/%s were both edited; merge them and delete the one in tree/", rel, rel)
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if err := os.Rename(from, to); err != nil {
			return err
		}
	}
	return nil
}

func (p project) ownFiles() ([]string, error) {
	var own []string
	err := walkFiles(p.root, func(rel string, _ fs.DirEntry) error {
		own = append(own, rel)
		return nil
	})
	return own, err
}

// walkFiles visits the files below root's ownDir, by their paths from root.
func walkFiles(root string, visit func(rel string, entry fs.DirEntry) error) error {
	return fs.WalkDir(os.DirFS(root), ownDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		}
		return visit(filepath.FromSlash(path), entry)
	})
}
