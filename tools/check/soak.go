package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

const lawsPackage = "internal/terraform"

func isLaw(test string) bool { return strings.HasPrefix(test, "TestModel") }

var passedHistories = regexp.MustCompile(`\[rapid\] OK, passed (\d+) tests`)

// runSoak checks each law of the model-based test on histories that "make test" never
// generates. The laws share flags and a global, so each runs in a process of its own.
func runSoak(args []string) error {
	flags := flag.NewFlagSet("soak", flag.ExitOnError)
	seed := flags.Uint64("seed", 1_000_000, "the first seed; those of make test are all below 10,000")
	times := flags.Int("times", 6, "how many times the usual number of histories to check")
	race := flags.Bool("race", false, "use the race detector")
	knots := flags.Bool("knots", false, "try to give every configuration a knot")
	only := flags.String("laws", "", "check only the laws whose name has this text")
	if err := flags.Parse(args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "laws")
	var env []string
	if *race {
		env = []string{"CGO_ENABLED=1", "GOFLAGS=-race " + os.Getenv("GOFLAGS")}
	}
	if err := inTree(env, "go", "test", "-vet=off", "-c", "-o", binary, "./"+lawsPackage).Run(); err != nil {
		return err
	}
	names, err := findTests(lawsPackage)
	if err != nil {
		return err
	}

	var (
		running sync.WaitGroup
		slots   = make(chan struct{}, runtime.GOMAXPROCS(0))
		mu      sync.Mutex // guards all below, and standard output
		total   int
		broken  []string
	)
	for _, law := range names.tests {
		if !isLaw(law) || !strings.Contains(law, *only) {
			continue
		}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			cmd := inTree(nil, binary, "-test.v", "-test.timeout=0", "-rapid.shrinktime=20s", "-test.run="+exactly([]string{law}),
				fmt.Sprint("-rapid.seed=", *seed), fmt.Sprint("-model.times=", *times), fmt.Sprint("-model.knots=", *knots))
			cmd.Dir = filepath.Join(treeDir, lawsPackage)
			out, err := cmd.Output()
			mu.Lock()
			defer mu.Unlock()
			fmt.Printf("%s", out)
			if passed := passedHistories.FindSubmatch(out); err != nil || passed == nil {
				broken = append(broken, law)
			} else if n, err := strconv.Atoi(string(passed[1])); err == nil {
				total += n
			}
		})
	}
	running.Wait()
	if len(broken) > 0 {
		return fmt.Errorf("these laws are broken: %s", strings.Join(broken, ", "))
	}
	fmt.Printf("every law holds, on %d histories\n", total)
	return nil
}
