package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inRepository moves the test into a new folder that holds the files.
func inRepository(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// wantError checks for an error with the text, or for none if the text is empty.
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || (err != nil && !strings.Contains(err.Error(), text)) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func diffAdding(file string, lines int) string {
	return "diff --git a/" + file + " b/" + file + "\n--- a/" + file + "\n+++ b/" + file + "\n@@ -1 +1 @@\n-old\n" + strings.Repeat("+new\n", lines)
}

func TestBudgetCountsGoLinesOfAllPatches(t *testing.T) {
	for last, want := range map[int]string{1: "", 2: "add 601 lines"} {
		inRepository(t, map[string]string{
			"patches/1.patch": "Description: one\n+ not a line of code\n\n" + diffAdding("go.sum", 1000) + diffAdding("a.go", lineBudget-1),
			"patches/2.patch": strings.ReplaceAll(diffAdding("a.go", last), "\n", "\r\n"),
		})
		wantError(t, checkBudget(), want)
	}
}

func TestNoPatchRewritesAnother(t *testing.T) {
	for removed, want := range map[string]string{"a := upstream()": "", "a := ours()": "2.patch rewrites"} {
		inRepository(t, map[string]string{
			"patches/1.patch": diffAdding("a.go", 0) + "+\ta := ours()\n",
			"patches/2.patch": diffAdding("a.go", 1) + "-\t" + removed + "\n",
		})
		wantError(t, checkIndependent(), want)
	}
}

func TestShadowsNameWhatToReread(t *testing.T) {
	const before = "package p\n\ntype T struct{}\n\nfunc (*T) M() int { return 1 }\n\nfunc other() {}\n"
	for after, want := range map[string]string{
		strings.Replace(before, "return 1", "return /* why */ 1", 1): "",
		strings.Replace(before, "other", "another", 1):               "",
		strings.Replace(before, "return 1", "return 2", 1):           "T in p.go has changed; reread our copy",
		"package p\n": "p.go has no T",
	} {
		inRepository(t, map[string]string{"tree/p.go": before, shadowsFile: "\ufeff# Why.\r\n\r\n 0  p.go T our copy\r\n"})
		wantError(t, checkShadows([]string{"-update"}), "")
		wantError(t, os.WriteFile("tree/p.go", []byte(after), 0o644), "")
		wantError(t, checkShadows(nil), want)
	}
}

const passAndFail = `package p

import ("os"; "testing")

func TestMode(t *testing.T) {
	for _, mode := range []string{"resource", "instance"} {
		t.Run("not "+mode, func(t *testing.T) {
			if os.Getenv("TF_DEPENDENCIES") == mode { t.Fail() }
		})
	}
	_ = []string{"not resource", "not instance"}
}
`

func TestSuitesFollowTheSkipsFile(t *testing.T) {
	const (
		resourceSkip = "internal/terraform resource TestMode/not_resource Why.\r\n"
		instanceSkip = " internal/terraform  instance TestMode/not_instance Why.\n"
	)
	for skips, want := range map[string]string{
		"\ufeff# All is well.\n\n" + resourceSkip + instanceSkip: "",
		"internal/terraform always TestMode Why.":                "",
		"internal/terraform tracked TestMode Why.":               "",
		"internal/terraform timed TestMode Why.":                 "failed in: internal/terraform (instance)",
		resourceSkip:                                             "failed in: internal/terraform (instance)",
		instanceSkip:                                             "failed in: internal/terraform (resource)",
		"internal/terraform always TestGone Why.":                "has no test TestGone",
		"internal/terraform always TestMode/gone Why.":           "has no test TestMode/gone",
		"internal/terraform always TestMode":                     "skips.txt:1: want PACKAGE",
		"internal/terraform never TestMode Why.":                 "skips.txt:1: want PACKAGE",
	} {
		inRepository(t, map[string]string{
			"internal/README":                   "",
			"patches/1.patch":                   diffAdding("internal/terraform/p.go", 1),
			"tree/go.mod":                       "module up\n",
			"tree/internal/terraform/p_test.go": passAndFail,
			skipsFile:                           skips,
		})
		wantError(t, runSuites(nil), want)
	}
}

func TestOnlyOurIssuesAreReported(t *testing.T) {
	for issue, want := range map[string]string{
		`"FromLinter": "govet", "Pos": {"Filename": "internal/p/upstream.go", "Line": 1}`:     "",
		`"FromLinter": "govet", "Pos": {"Filename": "internal/p/ours.go", "Line": 1}`:         "internal/p/ours.go:1",
		`"FromLinter": "gofmt", "Pos": {"Filename": "../internal/p/ours.go", "Line": 1}`:      "internal/p/ours.go:1",
		`"FromLinter": "typecheck", "Pos": {"Filename": "internal/p/upstream.go", "Line": 1}`: "typecheck",
	} {
		wantError(t, ownIssues([]byte(`{"Issues": [{`+issue+`}]}`), []string{"internal/p/ours.go"}), want)
	}
}
