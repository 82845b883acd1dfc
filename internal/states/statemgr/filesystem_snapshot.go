package statemgr

import (
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statefile"
)

// WriteSnapshot is [Filesystem.WriteState] for a result of
// [states.SyncState.Snapshot]. It neither copies the state nor encodes again
// the objects that were in the last snapshot.
func (s *Filesystem) WriteSnapshot(state *states.State) error {
	if done, err := s.writeSnapshot(state); done {
		return err
	}
	return s.WriteState(state)
}

func (s *Filesystem) writeSnapshot(state *states.State) (done bool, err error) {
	defer s.mutex()()

	// Until the state has once differed from what was read, only a comparison
	// tells whether to make a backup and to advance the serial.
	backupPending := s.backupPath != "" && s.backupFile != nil && !s.writtenBackup
	if s.stateFileOut == nil || s.readFile == nil || s.file.Serial <= s.readFile.Serial || backupPending {
		return false, nil
	}

	s.file = statefile.New(state, s.file.Lineage, s.file.Serial+1)
	return true, s.storeFile()
}

// storeFile stores s.file, touching the disk only once it is fully encoded.
func (s *Filesystem) storeFile() error {
	content, err := s.encoder.Encode(s.file)
	if err != nil {
		return err
	}
	return s.store(content)
}
