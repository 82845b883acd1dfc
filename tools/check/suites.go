package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// otherModes has the modes besides instance in which upstream's tests of a package run.
var otherModes = map[string][]mode{"internal/terraform": {resource, off}, "internal/command": {resource}}

// suite is one run of go test on one package.
type suite struct {
	pkg    string
	mode   mode
	filter string // a -run or -skip flag
}

func runSuites(asked []string) error {
	skips, err := readSkips()
	if err != nil {
		return err
	}
	patched, err := patchedFiles()
	if err != nil {
		return err
	}
	own, err := ownFiles()
	if err != nil {
		return err
	}
	packages, err := packagesOf(slices.AppendSeq(own, maps.Keys(patched)), asked)
	if err != nil {
		return err
	}
	var suites []suite
	for _, pkg := range packages {
		suites = append(suites, suite{pkg: pkg, mode: instance, filter: "-skip=" + skipPattern(skips, pkg, instance, nil)})
		// Our own tests name their mode, so once is enough for them.
		ours, err := findTests(pkg)
		if err != nil {
			return err
		}
		for _, m := range otherModes[pkg] {
			suites = append(suites, suite{pkg: pkg, mode: m, filter: "-skip=" + skipPattern(skips, pkg, m, slices.Clone(ours.tests))})
		}
	}
	errs := []error{runAll(suites)}
	for _, s := range skips {
		if s.mode == timed && slices.Contains(packages, s.pkg) {
			errs = append(errs, runTimed(s))
		}
	}
	return errors.Join(errs...)
}

// timedTries is how often a test that races a timer may lose.
const timedTries = 8

// runTimed runs such a test while nothing else of ours does. It must win once.
func runTimed(s skip) (err error) {
	for range timedTries {
		if err = runAll([]suite{{pkg: s.pkg, mode: instance, filter: "-run=" + exactly([]string{s.test})}}); err == nil {
			break
		}
	}
	return err
}

// racedLaws are the laws that vary the timing. "make soak" can race the others.
var racedLaws = []string{"TestModelTiming", "TestModelLiveness", "TestModelLivenessInDestroys", "TestModelFaultsInEdits", "TestModelRoll", "TestModelKeepGoing"}

// unraced has no concurrent code of ours, and would have every cloud's SDK compiled again.
const unraced = "internal/backend/init"

func runRace(asked []string) error {
	_, packages, err := ownPackages(asked)
	if err != nil {
		return err
	}
	var suites []suite
	for _, pkg := range packages {
		names, err := findTests(pkg) // outside the tree, the folder holds our files alone
		if err != nil {
			return err
		}
		tests := slices.DeleteFunc(names.tests, func(test string) bool { return isLaw(test) && !slices.Contains(racedLaws, test) })
		if len(tests) > 0 && pkg != unraced {
			suites = append(suites, suite{pkg: pkg, mode: instance, filter: "-run=" + exactly(tests)})
		}
	}
	// The detector slows the model-based test several times over, so that tries fewer cases.
	return runAll(suites, "CGO_ENABLED=1", "GOFLAGS=-race -short "+os.Getenv("GOFLAGS"))
}

// runAll runs the suites side by side, and prints each one's output whole.
func runAll(suites []suite, env ...string) error {
	if err := compile(suites, env); err != nil {
		return err
	}
	// Tests of the cloud backend ping the real HCP Terraform unless told of another.
	stub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("TFP-API-Version", "2.6")
	}))
	defer stub.Close()
	env = append(env, "TFE_ADDRESS="+stub.URL)

	var (
		running sync.WaitGroup
		slots   = make(chan struct{}, runtime.GOMAXPROCS(0))
		mu      sync.Mutex // guards failed and standard output
		failed  []string
	)
	// The laws take longest, so they start first.
	if i := slices.IndexFunc(suites, func(s suite) bool { return s.pkg == lawsPackage }); i > 0 {
		suites[0], suites[i] = suites[i], suites[0]
	}
	for _, s := range suites {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			// Vet would report on upstream's files; "check lint" vets ours.
			out, err := inTree(slices.Concat(env, isolation, []string{"TF_DEPENDENCIES=" + string(s.mode)}),
				"go", "test", "-vet=off", "-timeout=30m", s.filter, "./"+s.pkg).Output()
			name := fmt.Sprintf("%s (%s)", s.pkg, cmp.Or(s.mode, "no mode"))
			mu.Lock()
			defer mu.Unlock()
			fmt.Printf("# %s\n%s", name, out)
			if err != nil {
				failed = append(failed, name)
			}
		})
	}
	running.Wait()
	if len(failed) > 0 {
		return fmt.Errorf("tests failed in: %s", strings.Join(failed, ", "))
	}
	return nil
}

// isolation turns off the upstream tests that would use a real cloud account.
// CHECKPOINT_DISABLE would also turn off a check that the remote backend's
// tests make against a mock.
var isolation = []string{"CHECKPOINT_DISABLE=", "TF_ACC=", "TF_S3_TEST=", "TF_AZURE_TEST=", "TF_COS_APPID=", "TF_OSS_TEST=", "AWS_EC2_METADATA_DISABLED=true"}

// compile fills the build cache first: go commands that run side by side would
// each compile the packages they share.
func compile(suites []suite, env []string) error {
	if len(suites) == 0 {
		return nil
	}
	args := []string{"list", "-export"} // compiles, and links nothing
	for _, s := range suites {
		args = append(args, "./"+s.pkg)
	}
	return inTree(env, "go", args...).Run()
}
