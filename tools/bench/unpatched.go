package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// buildUnpatched builds, as $1, the tree as it stands after the two patches
// without which upstream does not build here. They need one file of ours.
const buildUnpatched = `
	commit=$(git -C tree log --format=%H --grep='^02-')
	mkdir "$1.src"
	git -C tree archive "$commit" | tar -x -C "$1.src"
	cp internal/backend/path_or_contents.go "$1.src/internal/backend/"
	go -C "$1.src" build -ldflags '-s -w -X github.com/hashicorp/terraform/version.dev=no' -o "$1" .`

// unpatchedProgram returns upstream as built by the same compiler as Strand.
func (b *bench) unpatchedProgram() (program, error) {
	if b.unpatched == "" {
		b.unpatched = filepath.Join(b.scratch, "unpatched")
		if out, err := exec.CommandContext(b.ctx, "sh", "-ec", buildUnpatched, "sh", b.unpatched).CombinedOutput(); err != nil {
			return program{}, fmt.Errorf("building unpatched upstream: %w\n%s", err, out)
		}
	}
	return program{"unpatched", b.unpatched}, nil
}
