package e2e

import (
	"testing"

	"strand/tools/ledger"
)

// LedgerPluginDir builds the ledger provider, which internal/provider-ledger
// describes, and returns a folder for init's -plugin-dir. Package
// strand/tools/ledger has its address and reads its record.
func LedgerPluginDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	must(t, ledger.Install(Path(t, "tree"), dir))
	return dir
}
