package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"strand/tools/ledger"
)

// chains is three chains of a, fault and b. The fault strikes the middle of
// chain 1, while the variable "fault" is true.
const chains = `
	terraform {
		required_providers {
			ledger = { source = %q }
		}
	}
	provider "ledger" { file = "ledger.txt" }
	variable "fault" { default = false }
	resource "ledger_object" "a" { count = 3 }
	resource "terraform_data" "fault" {
		count = 3
		input = ledger_object.a[count.index].id
		provisioner "local-exec" { command = var.fault && count.index == 1 ? %q : "true" }
	}
	resource "ledger_object" "b" {
		count = 3
		input = terraform_data.fault[count.index].id
		crash = var.fault && count.index == 1 ? %s : null
	}`

// signalled is a command that signals Terraform, and waits to be ended or orphaned.
func signalled(name string) string {
	return "kill -" + name + " $PPID; while kill -0 $PPID; do sleep 1; done"
}

func TestRecoveryFromAFault(t *testing.T) {
	t.Parallel()
	plugins := LedgerPluginDir(t)
	for name, test := range map[string]struct {
		command, crash string
		code           int
	}{
		"interrupt":      {signalled("INT"), "null", 1},
		"kill":           {signalled("KILL"), "null", -1},
		"provider crash": {"true", `"create"`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := NewDir(t)
			d.Write("main.tf", fmt.Sprintf(chains, ledger.Source, test.command, test.crash))
			d.Run("terraform", "init", "-plugin-dir="+plugins)
			// With one slot, no other operation is in flight to be lost.
			d.Exits(test.code, "terraform", "apply", "-auto-approve", "-parallelism=1", "-var", "fault=true")
			recovers(t, d)
		})
	}
}

func TestRecoveryFromAFailedStateWrite(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	store := &stateStore{}
	server := httptest.NewServer(store)
	defer server.Close()
	d.Write("main.tf", fmt.Sprintf(chains, ledger.Source, signalled("INT"), "null"))
	d.Write("backend.tf", fmt.Sprintf("terraform {\n backend \"http\" {\n address = %q\n retry_max = 0\n }\n}", server.URL))
	d.Run("terraform", "init", "-plugin-dir="+LedgerPluginDir(t))
	d.Run("terraform", "apply", "-auto-approve", "-target=ledger_object.b[0]")

	// An interrupt makes Terraform upload in the middle of the apply, and again at its end.
	store.refuse(true)
	if output := d.Exits(1, "terraform", "apply", "-auto-approve", "-parallelism=1", "-var", "fault=true"); !Says(output, "errored.tfstate") {
		t.Fatalf("the output does not say where the state is:\n%s", output)
	}
	store.refuse(false)
	d.Run("terraform", "state", "push", "errored.tfstate")
	recovers(t, d)
}

func TestRecoveryFromAFailedLocalWrite(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	d.Write("main.tf", fmt.Sprintf(chains, ledger.Source, "true", "null"))
	d.Run("terraform", "init", "-plugin-dir="+LedgerPluginDir(t))

	// The state outgrows the largest file allowed, as if the disk were full.
	output := d.Exits(1, "sh", "-c", "ulimit -f 3; exec terraform apply -auto-approve -parallelism=1")
	if saved := d.Run("stock", "state", "list"); saved == "" || saved != d.Run("terraform", "state", "list") {
		t.Fatalf("the last state that was written whole is not there; stock lists %q", saved)
	}

	if strings.Count(output, "Failed to save state") != 1 || !Says(output, "applied, 0 failed") {
		t.Errorf("the failure is not reported once, as one of the save and of no instance:\n%s", output)
	}

	// With nowhere to write the state, Terraform prints it.
	start := strings.Index(output, "{\n  \"version\"")
	if start < 0 {
		t.Fatalf("the output does not have the state:\n%s", output)
	}
	var state json.RawMessage
	must(t, json.NewDecoder(strings.NewReader(output[start:])).Decode(&state))
	d.Write("rescued.tfstate", string(state))
	d.Run("terraform", "state", "push", "rescued.tfstate")
	recovers(t, d)
}

// recovers checks that both programs accept the state, and that one more apply
// leaves each object existing once and known to the state.
func recovers(t *testing.T, d *Dir) {
	t.Helper()
	if ours, theirs := d.Run("terraform", "state", "list"), d.Run("stock", "state", "list"); ours != theirs || ours == "" {
		t.Fatalf("Strand lists\n%sand stock lists\n%s", ours, theirs)
	}
	d.Run("stock", "plan")
	d.Run("terraform", "apply", "-auto-approve")
	d.Run("terraform", "plan", "-detailed-exitcode")

	live, err := ledger.Live(filepath.Join(d.Path, "ledger.txt"))
	must(t, err)
	var known []string
	for address, id := range ids(t, driver(t, d)) {
		if strings.HasPrefix(address, "ledger_object.") {
			known = append(known, id)
		}
	}
	slices.Sort(known)
	if exist := slices.Sorted(maps.Keys(live)); len(exist) != 6 || !slices.Equal(exist, known) {
		t.Errorf("the objects %q exist, and the state has %q; want the same six", exist, known)
	}
}

// stateStore is a server for the http backend.
type stateStore struct {
	mu       sync.Mutex
	state    []byte
	refusing bool
}

func (s *stateStore) refuse(writes bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusing = writes
}

func (s *stateStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Method == http.MethodGet:
		_, _ = w.Write(s.state)
	case s.refusing:
		w.WriteHeader(http.StatusInsufficientStorage)
	default:
		s.state, _ = io.ReadAll(r.Body)
	}
}
