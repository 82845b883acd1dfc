package local

import (
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/schemarepo"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statemgr"
	"github.com/hashicorp/terraform/internal/terraform"
)

// saverRig drives a stateSaver as an apply does. The tests run on synctest's
// clock, on which only a sleep takes time.
type saverRig struct {
	*stateSaver
	t       *testing.T
	working *states.SyncState
	mu      sync.Mutex // guards created
	created int
}

func newSaverRig(t *testing.T, mgr statemgr.Writer, existing int) *saverRig {
	r := &saverRig{stateSaver: &stateSaver{}, t: t, working: states.NewState().SyncWrapper()}
	r.hook = StateHook{StateMgr: mgr, Schemas: &schemarepo.Schemas{}, PersistInterval: time.Minute}
	for range existing - 1 {
		r.put(r.next())
	}
	r.mustCreate(0)
	r.restedAt = time.Now().Add(time.Second)
	t.Cleanup(r.finish)
	return r
}

func (r *saverRig) next() addrs.AbsResourceInstance {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.created++
	return addrs.RootModuleInstance.ResourceInstance(addrs.ManagedResourceMode, "test", "a", addrs.IntKey(r.created))
}

func (r *saverRig) put(addr addrs.AbsResourceInstance) {
	object := &states.ResourceInstanceObjectSrc{Status: states.ObjectReady, AttrsJSON: []byte("{}")}
	r.working.SetResourceInstanceCurrent(addr, object, addrs.AbsProviderConfig{Provider: addrs.NewDefaultProvider("test")})
}

func (r *saverRig) create(takes time.Duration) error {
	id := terraform.HookResourceIdentity{Addr: r.next()}
	_, preErr := r.PreApply(id, addrs.NotDeposed, plans.Create, cty.NilVal, cty.NilVal)
	if takes > 0 {
		time.Sleep(takes)
	}
	r.put(id.Addr)
	_, postErr := r.PostApply(id, addrs.NotDeposed, cty.NilVal, nil)
	return errors.Join(preErr, postErr, r.CommitState(r.working))
}

func (r *saverRig) mustCreate(takes time.Duration) {
	r.t.Helper()
	if err := r.create(takes); err != nil {
		r.t.Error(err)
	}
}

func (r *saverRig) expectMissing(stored *states.State, want int) {
	r.t.Helper()
	if got := r.created - stored.CountObjects(); got != want {
		r.t.Errorf("%d objects are missing, want %d", got, want)
	}
}

func TestStateSaverOnDisk(t *testing.T) {
	const large = smallState + 1
	for name, test := range map[string]struct {
		existing int
		steps    func(*saverRig)
		missing  int
	}{
		"a small state waits":        {smallState, func(r *saverRig) { r.mustCreate(0) }, 0},
		"instant operations do not":  {large, func(r *saverRig) { r.mustCreate(0); r.mustCreate(time.Millisecond) }, 2},
		"a slow one does":            {large, func(r *saverRig) { r.mustCreate(0); r.mustCreate(100 * time.Millisecond) }, 0},
		"the timer catches up":       {large, func(r *saverRig) { r.mustCreate(0); time.Sleep(2 * time.Second) }, 0},
		"an interrupt saves at once": {large, func(r *saverRig) { r.mustCreate(0); r.Stopping() }, 0},
		"and from then on":           {large, func(r *saverRig) { r.Stopping(); r.mustCreate(0) }, 0},
		"nothing follows the end":    {large, func(r *saverRig) { r.mustCreate(0); r.finish(); time.Sleep(time.Hour) }, 1},
		"steady network calls wait": {large, func(r *saverRig) {
			for range instantMemory {
				r.mustCreate(10 * time.Millisecond)
			}
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "terraform.tfstate")
				r := newSaverRig(t, statemgr.NewFilesystem(path), test.existing)
				test.steps(r)
				stored := statemgr.NewFilesystem(path)
				if err := stored.RefreshState(); err != nil {
					t.Fatal(err)
				}
				r.expectMissing(stored.State(), test.missing)
			})
		})
	}
}

// remoteState keeps what is written in memory until it is persisted.
type remoteState struct {
	beforeWrite        func() error
	written, persisted *states.State
}

func (s *remoteState) WriteState(state *states.State) error {
	if s.beforeWrite != nil {
		if err := s.beforeWrite(); err != nil {
			return err
		}
	}
	s.written = state
	return nil
}

func (s *remoteState) PersistState(*schemarepo.Schemas) error {
	s.persisted = s.written
	return nil
}

func TestStateSaverPersistsWhenDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := &remoteState{}
		r := newSaverRig(t, remote, smallState+1)
		r.mustCreate(time.Minute)
		r.expectMissing(remote.persisted, 0)
		r.mustCreate(time.Second)
		r.Stopping()
		r.expectMissing(remote.persisted, 0)
	})
}

func TestStateSaverReportsAFailedBackgroundWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, full := &remoteState{}, errors.New("disk full")
		r := newSaverRig(t, remote, smallState+1)
		remote.beforeWrite = func() error { return full }
		r.mustCreate(0)
		time.Sleep(2 * time.Second)
		if err := r.create(0); !errors.Is(err, full) {
			t.Errorf("got %v, want %v", err, full)
		}
	})
}

func TestStateSaverSharesAWrite(t *testing.T) {
	remote := &remoteState{}
	r := newSaverRig(t, remote, 1)
	writes := 0
	remote.beforeWrite = func() error { writes++; return nil }

	// Nine updates arrive while a write is in progress.
	r.writing.Lock()
	var wg sync.WaitGroup
	for range 9 {
		wg.Go(func() { r.mustCreate(0) })
	}
	for arrived := uint64(0); arrived < 10; runtime.Gosched() {
		r.stateSaver.mu.Lock()
		arrived = r.latest
		r.stateSaver.mu.Unlock()
	}
	r.writing.Unlock()
	wg.Wait()

	r.expectMissing(remote.written, 0)
	if writes != 1 {
		t.Errorf("%d writes, want 1", writes)
	}
}
