package terraform

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// modelWorld is the remote system of the model-based tests. It issues unique ids
// and enforces referential integrity, so its ledger is a truth that owes nothing
// to the analysis.
type modelWorld struct {
	mu      sync.Mutex
	objects map[string]modelObject
	serials map[string]int
	// vanished has the ids of the objects that were deleted behind Terraform's back.
	vanished []string
	// calls has "VERB NAME" for each call, and done for each change that succeeded.
	calls, done []string
	// commands has what the provisioner of each object last ran, and files what
	// the objects have written. A run keeps a copy of the files in dir.
	commands, files map[string]string
	dir             string
	// violations has each change that broke integrity. It is made even so.
	violations []string

	// fail has the calls to refuse. "finish NAME" fails a create after the object is made.
	// before is called ahead of each change.
	fail   map[string]bool
	before func(call string)
}

type modelObject struct {
	name       string
	rev, gen   string
	refs, pins []string
	// value is all of the object, as an import finds it.
	value cty.Value
	// imported is set from an import until the next change. Terraform has not been
	// told what such an object names, so no law holds it to that.
	imported bool
}

// names lists the ids that the object holds.
func (o modelObject) names() []string {
	if o.imported {
		return nil
	}
	return slices.Concat(o.refs, o.pins)
}

func newModelWorld() *modelWorld {
	w := &modelWorld{objects: map[string]modelObject{}, serials: map[string]int{}, commands: map[string]string{}, files: map[string]string{}}
	for i := range modelMaxBlocks * modelMaxSize {
		name := modelName(i/modelMaxSize, i%modelMaxSize)
		w.files[name], w.files[name+".status"] = "none yet", "pending"
	}
	return w
}

// clone copies the objects, and starts a new log.
func (w *modelWorld) clone() *modelWorld {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &modelWorld{
		objects: maps.Clone(w.objects), serials: maps.Clone(w.serials), vanished: slices.Clone(w.vanished),
		commands: maps.Clone(w.commands), files: maps.Clone(w.files),
	}
}

// wrote notes the files that a new object leaves: one that changes with each
// generation, one that changes once, and one that was not there before.
func (w *modelWorld) wrote(o modelObject) error {
	var err error
	for name, content := range map[string]string{o.name: "generation " + o.gen, o.name + ".status": "done", o.name + ".ready": ""} {
		if w.files[name] = content; w.dir != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
		}
	}
	return err
}

// useDir makes a folder hold the world's files, and no others.
func (w *modelWorld) useDir(dir string) error {
	w.dir = dir
	err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
	for name, content := range w.files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return err
}

// liveNames lists the objects that exist.
func (w *modelWorld) liveNames() (names []string) {
	for _, o := range w.clone().objects {
		names = append(names, o.name)
	}
	return modelSorted(names)
}

func modelOwner(id string) string {
	name, _, _ := strings.Cut(id, "#")
	return name
}

// describe lists the objects without their serial numbers, which depend on how
// often each was replaced on the way.
func (w *modelWorld) describe() []string {
	var lines []string
	for _, o := range w.objects {
		line := fmt.Sprintf("%s rev=%s gen=%s", o.name, o.rev, o.gen)
		for _, id := range slices.Concat(o.refs, o.pins) {
			if _, live := w.objects[id]; live {
				line += " " + modelOwner(id)
			} else {
				line += " dead:" + modelOwner(id)
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}
