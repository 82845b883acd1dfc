package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// pin is one entry of upstream.json: a module version, and which folders of it
// go into the tree. No folders means all of it.
type pin struct {
	Module  string   `json:"module"`
	Version string   `json:"version"`
	Sum     string   `json:"sum"`
	Folders []string `json:"folders"`
}

// upstream returns a commit that holds the pinned sources, unpatched.
func (p project) upstream() (string, error) {
	src, err := readText(filepath.Join(p.root, "upstream.json"))
	if err != nil {
		return "", err
	}
	g := p.scratch()
	ref := fmt.Sprintf("refs/upstream/%x", sha256.Sum256([]byte(src)))
	if commit, err := g.id("rev-parse", "--verify", ref); err == nil {
		return commit, nil
	}

	var pins []pin
	if err := json.Unmarshal([]byte(src), &pins); err != nil {
		return "", fmt.Errorf("upstream.json: %w", err)
	}
	if err := g.run("read-tree", "--empty"); err != nil {
		return "", err
	}
	for _, pin := range pins {
		dir, err := pin.download()
		if err != nil {
			return "", err
		}
		from := g.with("GIT_WORK_TREE=" + dir)
		from.dir = dir
		folders := pin.Folders
		if len(folders) == 0 {
			folders = []string{"."}
		}
		if err := from.run(append([]string{"add", "--force", "--"}, folders...)...); err != nil {
			return "", err
		}
	}
	commit, err := g.commit("upstream")
	if err != nil {
		return "", err
	}
	return commit, g.run("update-ref", ref, commit)
}

// download fetches the module, checks its sum and returns its folder.
func (p pin) download() (string, error) {
	name := p.Module + "@" + p.Version
	cmd := exec.Command("go", "mod", "download", "-json", name)
	cmd.Dir, cmd.Stderr = os.TempDir(), os.Stderr // outside any module, whose go.sum it would edit
	out, runErr := cmd.Output()
	var got struct{ Dir, Sum, Error string }
	if err := errors.Join(runErr, json.Unmarshal(out, &got)); err != nil {
		return "", fmt.Errorf("downloading %s: %w: %s", name, err, got.Error)
	}
	if got.Sum != p.Sum {
		return "", fmt.Errorf("%s has the sum %s, but upstream.json pins %s", name, got.Sum, p.Sum)
	}
	return got.Dir, nil
}
