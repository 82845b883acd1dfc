package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const skipsFile = "testdata/upstream-skips.txt"

// mode is a value of TF_DEPENDENCIES.
type mode string

const (
	resource mode = "resource"
	instance mode = "instance"
	// off has the core's tests plan with no mode, as Stacks does.
	off mode = ""

	// The skips file has more, which its header explains.
	always  mode = "always"
	tracked mode = "tracked"
	asRoot  mode = "root"
	timed   mode = "timed"
)

// skip is one line of the skips file.
type skip struct {
	pkg  string
	mode mode
	test string // a test, or TEST/SUBTEST
}

// readSkips refuses a line that is incomplete, or whose test is gone.
func readSkips() ([]skip, error) {
	src, err := os.ReadFile(skipsFile)
	if err != nil {
		return nil, err
	}
	var skips []skip
	var errs []error
	parsed := map[string]testNames{}
	for i, line := range strings.Split(strings.TrimPrefix(string(src), "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) < 4 || !slices.Contains([]mode{always, tracked, asRoot, timed, resource, instance}, mode(fields[1])) {
			errs = append(errs, fmt.Errorf("%s:%d: want PACKAGE always|tracked|root|timed|resource|instance TEST REASON", skipsFile, i+1))
			continue
		}
		s := skip{pkg: fields[0], mode: mode(fields[1]), test: fields[2]}
		if _, ok := parsed[s.pkg]; !ok {
			if parsed[s.pkg], err = findTests(filepath.Join(treeDir, s.pkg)); err != nil {
				return nil, err
			}
		}
		if !parsed[s.pkg].has(s.test) {
			errs = append(errs, fmt.Errorf("%s:%d: %s has no test %s", skipsFile, i+1, s.pkg, s.test))
		}
		skips = append(skips, s)
	}
	return skips, errors.Join(errs...)
}

// skipPattern returns the value of go test's -skip for one run of a package,
// which leaves out the given tests too.
func skipPattern(skips []skip, pkg string, m mode, tests []string) string {
	for _, s := range skips {
		if s.pkg == pkg && (s.mode == always || s.mode == timed || s.mode == m || (s.mode == asRoot && os.Geteuid() == 0) || (s.mode == tracked && m != off)) {
			tests = append(tests, s.test)
		}
	}
	return exactly(tests)
}

// exactly returns a go test pattern that matches the tests and no others.
func exactly(tests []string) string {
	patterns := make([]string, len(tests))
	for i, test := range tests {
		patterns[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	}
	return strings.Join(patterns, "|")
}

// testNames is what a package's source tells of its tests. A skipped test must
// not run, so a subtest is known only by a string or a fixture with its name.
type testNames struct {
	tests    []string
	strings  map[string]bool
	fixtures []string
}

func (n testNames) has(name string) bool {
	parts := strings.Split(name, "/")
	for _, subtest := range parts[1:] {
		namesIt := func(fixture string) bool { return strings.HasPrefix(subtest+"_", filepath.Base(fixture)+"_") }
		if !n.strings[subtest] && !slices.ContainsFunc(n.fixtures, namesIt) {
			return false
		}
	}
	return slices.Contains(n.tests, parts[0])
}

var testFunction = regexp.MustCompile(`^(Test|Fuzz|Example)`)

func findTests(dir string) (testNames, error) {
	fixtures, err := filepath.Glob(filepath.Join(dir, "testdata", "*", "*"))
	names := testNames{strings: map[string]bool{}, fixtures: fixtures}
	if err != nil {
		return names, err
	}
	files, err := filepath.Glob(filepath.Join(dir, "*_test.go"))
	if err != nil {
		return names, err
	}
	for _, file := range files {
		syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		if err != nil {
			return names, err
		}
		for node := range ast.Preorder(syntax) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil && testFunction.MatchString(node.Name.Name) {
					names.tests = append(names.tests, node.Name.Name)
				}
			case *ast.BasicLit:
				if text, err := strconv.Unquote(node.Value); err == nil {
					for part := range strings.SplitSeq(strings.ReplaceAll(text, " ", "_"), "/") {
						names.strings[part] = true
					}
				}
			}
		}
	}
	return names, nil
}
