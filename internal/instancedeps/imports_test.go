package instancedeps

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// The rules must stay testable without a walk, and outlive upstream's package dag.
func TestRulesKnowNothingOfTheWalk(t *testing.T) {
	checked := 0
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		checked++
		for _, spec := range syntax.Imports {
			path := strings.Trim(spec.Path.Value, `"`)
			isWalk := strings.HasSuffix(path, "/internal/terraform") || strings.HasSuffix(path, "/internal/dag")
			if isWalk || (strings.HasPrefix(file, "schedule/") && strings.HasPrefix(path, "github.com/hashicorp/")) {
				t.Errorf("%s imports %s", file, path)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}
