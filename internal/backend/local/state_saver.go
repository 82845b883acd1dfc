package local

import (
	"log"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/logging"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statemgr"
	"github.com/hashicorp/terraform/internal/terraform"
)

const (
	// smallState is the number of objects up to which every update waits to be saved.
	smallState = 200

	// restFactor is how many times longer than a write took the saver rests
	// before one that nobody waits for. Such writes take a tenth of the time.
	restFactor = 9
)

// stateSaver saves the state during an apply, through a [StateHook].
//
// An update waits until a snapshot that includes it has been written, and the
// updates that wait together share a write. That alone would leave the cost
// quadratic, with a smaller factor. So in a large state an update does not
// wait if its operation was instant (see [operationTimer]), or if the state
// manager would only keep it in memory. A timer then writes it.
type stateSaver struct {
	terraform.NilHook
	hook       StateHook
	operations operationTimer

	writing sync.Mutex // held during a write; taken before mu

	mu    sync.Mutex // guards the rest
	state *states.SyncState

	// Updates are numbered from 1.
	latest   uint64
	mustSave uint64 // the last that must be saved before any update returns
	saved    uint64 // the last that has been

	slowDone bool // a slow operation has ended since the latest update
	large    bool // the last snapshot was not small
	strict   bool // the run is stopping, or a write has failed

	timer     *time.Timer   // set while a write is scheduled
	writeTime time.Duration // how long the last write took
	restedAt  time.Time
}

var _ terraform.StateCommitter = (*stateSaver)(nil)

func (s *stateSaver) PreApply(id terraform.HookResourceIdentity, _ addrs.DeposedKey, _ plans.Action, _, _ cty.Value) (terraform.HookAction, error) {
	s.operations.start(id.Addr, time.Now())
	return terraform.HookActionContinue, nil
}

// PostApply comes after the result has entered the state, and before CommitState.
func (s *stateSaver) PostApply(id terraform.HookResourceIdentity, _ addrs.DeposedKey, _ cty.Value, _ error) (terraform.HookAction, error) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if instant := s.operations.end(id.Addr, now, s.writeTime); !instant {
		s.slowDone = true
	}
	return terraform.HookActionContinue, nil
}

func (s *stateSaver) CommitState(state *states.SyncState) error {
	_, onDisk := s.hook.StateMgr.(*statemgr.Filesystem)
	persistDue := !onDisk && s.persistDue()

	s.mu.Lock()
	s.state = state
	s.latest++
	if !s.large || s.strict || persistDue || (onDisk && s.slowDone) {
		s.mustSave = s.latest
	} else if s.timer == nil {
		s.timer = time.AfterFunc(time.Until(s.restedAt), s.saveLater)
	}
	s.slowDone = false
	mustSave, saved := s.mustSave, s.saved
	s.mu.Unlock()

	if mustSave <= saved {
		return nil
	}
	return s.save(mustSave)
}

// persistDue reports whether the hook would send the next snapshot on to storage.
func (s *stateSaver) persistDue() bool {
	h := &s.hook
	h.Lock()
	defer h.Unlock()
	return h.PersistInterval != 0 && h.shouldPersist()
}

// Stopping saves what is outstanding, since a kill may follow.
func (s *stateSaver) Stopping() {
	s.saveOrLog(s.becomeStrict())
	s.hook.Stopping()
}

// finish ends one apply. It waits for any write in progress and drops those
// that are scheduled, because the caller writes the final state.
func (s *stateSaver) finish() {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved = s.latest
	if s.timer != nil && s.timer.Stop() {
		s.timer = nil
	}
}

func (s *stateSaver) becomeStrict() (latest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.strict = true
	return s.latest
}

func (s *stateSaver) saveLater() {
	defer logging.PanicHandler()
	s.mu.Lock()
	latest := s.latest
	s.mu.Unlock()
	s.saveOrLog(latest)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saved < s.latest && !s.strict {
		s.timer.Reset(time.Until(s.restedAt))
	} else {
		s.timer = nil
	}
}

// saveOrLog is for a write that no instance waits for. If it fails, the next
// update, or else the final write, tries again and reports the error.
func (s *stateSaver) saveOrLog(update uint64) {
	if err := s.save(update); err != nil {
		log.Printf("[ERROR] Failed to save a state snapshot: %s", err)
	}
}

// save returns once the given update has been written.
func (s *stateSaver) save(update uint64) error {
	s.writing.Lock()
	defer s.writing.Unlock()

	s.mu.Lock()
	state, latest, saved := s.state, s.latest, s.saved
	s.mu.Unlock()
	if update <= saved {
		return nil
	}

	start := time.Now()
	snapshot := state.Snapshot()
	var err error
	if snapshot != nil {
		err = s.write(snapshot)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeTime = time.Since(start)
	s.restedAt = time.Now().Add(restFactor * s.writeTime)
	if err != nil {
		s.strict = true
		return err
	}
	s.saved, s.large = latest, snapshot != nil && snapshot.CountObjects() > smallState
	return nil
}

func (s *stateSaver) write(snapshot *states.State) error {
	if file, ok := s.hook.StateMgr.(*statemgr.Filesystem); ok {
		return file.WriteSnapshot(snapshot)
	}
	_, err := s.hook.PostStateUpdate(snapshot)
	return err
}
