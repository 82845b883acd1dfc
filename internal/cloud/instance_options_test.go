package cloud

import (
	"strings"
	"testing"
)

func TestRemoteRunRefusesInstanceOptions(t *testing.T) {
	b, closeBackend := testBackendWithName(t)
	defer closeBackend()
	op, removeConfig, done := testOperationApply(t, "./testdata/apply")
	defer removeConfig()
	defer done(t)
	op.Workspace = testBackendSingleWorkspaceName
	op.Instances.Given = []string{"-exclude"}

	_, err := b.Operation(t.Context(), op)
	if err == nil || !strings.Contains(err.Error(), "a remote run does not support -exclude") {
		t.Errorf("got the error %v", err)
	}
}
