// Package ledger builds the provider in internal/provider-ledger, and compares
// what that provider has created with what a state holds.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Source is the provider's address, for required_providers.
const Source = "strand.test/test/ledger"

// Install builds the provider in the assembled tree, into a folder for init's
// -plugin-dir. That folder's path must be absolute.
func Install(tree, pluginDir string) error {
	path := filepath.Join(pluginDir, Source, "1.0.0", runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-ledger")
	if out, err := exec.Command("go", "-C", tree, "build", "-o", path, "./internal/provider-ledger").CombinedOutput(); err != nil {
		return fmt.Errorf("building the ledger provider: %w\n%s", err, out)
	}
	return nil
}

// Live returns the ids of the objects that exist, according to a ledger file.
func Live(file string) (map[string]bool, error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	live := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		switch action, id, _ := strings.Cut(strings.TrimSpace(line), " "); action {
		case "create":
			live[id] = true
		case "destroy":
			delete(live, id)
		}
	}
	return live, nil
}

// ErrTorn means that a state file is empty or half written.
var ErrTorn = errors.New("the state file is torn")

// Missing counts the objects that exist but are not in a state file. With
// [ErrTorn], that is all of them.
func Missing(file, stateFile string) (int, error) {
	live, err := Live(file)
	if err != nil {
		return 0, err
	}
	content, err := os.ReadFile(stateFile)
	if err != nil {
		return 0, err
	}
	saved, err := Saved(content)
	for _, id := range saved {
		delete(live, id)
	}
	return len(live), err
}

// Saved returns the ids of the objects in the content of a state file, or [ErrTorn].
func Saved(content []byte) (ids []string, err error) {
	var state struct {
		Resources []struct {
			Instances []struct{ Attributes struct{ ID string } }
		}
	}
	if err := json.Unmarshal(content, &state); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTorn, err)
	}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			ids = append(ids, instance.Attributes.ID)
		}
	}
	return ids, nil
}
