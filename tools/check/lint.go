package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// runLint lints the packages that hold our files, since a file cannot be
// linted alone, and drops what is said of upstream's. The govet linter is go vet.
func runLint(asked []string) error {
	own, packages, err := ownPackages(asked)
	if err != nil {
		return err
	}
	args := []string{"run", "--config=../.golangci.yml", "--issues-exit-code=0", "--show-stats=false", "--output.json.path=stdout"}
	for _, pkg := range packages {
		args = append(args, "./"+pkg)
	}
	linter, err := filepath.Abs(filepath.Join(os.Getenv("TOOLS"), "bin", "golangci-lint"))
	if err != nil {
		return err
	}
	out, err := inTree(nil, linter, args...).Output()
	if err != nil {
		return fmt.Errorf("golangci-lint: %w", err)
	}
	return ownIssues(out, own)
}

// ownIssues returns an error for each issue in golangci-lint's report that is ours to mend.
func ownIssues(report []byte, own []string) error {
	var parsed struct {
		Issues []struct {
			FromLinter, Text string
			Pos              token.Position
		}
	}
	if err := json.Unmarshal(report, &parsed); err != nil {
		return fmt.Errorf("reading golangci-lint's report: %w", err)
	}
	var errs []error
	for _, issue := range parsed.Issues {
		// A path leaves the tree when the linter has followed the link.
		issue.Pos.Filename = strings.TrimPrefix(filepath.ToSlash(issue.Pos.Filename), "../")
		// A package that does not compile is not linted, whichever file is at fault.
		if slices.Contains(own, issue.Pos.Filename) || issue.FromLinter == "typecheck" {
			errs = append(errs, fmt.Errorf("%s: %s (%s)", issue.Pos, issue.Text, issue.FromLinter))
		}
	}
	return errors.Join(errs...)
}
