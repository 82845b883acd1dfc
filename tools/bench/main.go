// Command bench runs Strand, stock Terraform and OpenTofu side by side, and
// prints how their costs compare. It exits 1 if Strand misses a bound.
//
// Run it from the repository's root, with "make bench [BENCH='FLAGS']".
// docs/performance.md explains the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type bench struct {
	ctx                     context.Context
	strand, stock, opentofu program
	unpatched, tools        string

	shapes   []string
	n, large int
	limit    time.Duration
	kills    int
	svg      string

	scratch  string
	measured map[measurement]costs
	missed   int
}

// patience is the time limit of the commands that must finish.
const patience = 30 * time.Minute

type suite struct {
	name string
	run  func(*bench) error
}

var suites = []suite{
	{"floor", (*bench).floor},
	{"scaling", (*bench).scaling},
	{"huge", (*bench).huge},
	{"target", (*bench).target},
	{"fanin", (*bench).fanin},
	{"idioms", (*bench).idioms},
	{"small", (*bench).small},
	{"stragglers", (*bench).stragglers},
	{"reads", (*bench).reads},
	{"roll", (*bench).roll},
	{"kill", (*bench).kill},
	{"plot", (*bench).plot},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx, measured: map[measurement]costs{}}
	chosen, err := b.parseFlags()
	if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	for _, s := range suites {
		if slices.Contains(chosen, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("bounds missed: %d", b.missed)
	}
	return nil
}

// parseFlags returns the names of the suites to run.
func (b *bench) parseFlags() ([]string, error) {
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	b.tools = cmp.Or(os.Getenv("TOOLS"), ".tools")
	b.strand.name, b.stock.name, b.opentofu.name = "Strand", "Terraform", "OpenTofu"
	suiteList := flag.String("suites", strings.Join(names, ","), "the suites to run")
	shapeList := flag.String("shapes", strings.Join(scalingShapes, ","), "the shapes for floor and scaling")
	flag.StringVar(&b.strand.path, "strand", "bin/terraform", "the binary under test")
	flag.StringVar(&b.stock.path, "terraform", filepath.Join(b.tools, "bin", "terraform"), "stock Terraform")
	flag.StringVar(&b.opentofu.path, "tofu", filepath.Join(b.tools, "bin", "tofu"), "OpenTofu")
	flag.StringVar(&b.unpatched, "unpatched", "", "upstream without Strand's features (default: build it)")
	flag.IntVar(&b.n, "n", 1000, "instances in each stage, for floor and scaling")
	flag.IntVar(&b.large, "large", 10000, "the size to which scaling and plot go")
	flag.DurationVar(&b.limit, "limit", 15*time.Second, "when to stop a peer's command in plot; 0 leaves the peers out of plot and idioms")
	flag.IntVar(&b.kills, "kills", 40, "how many times to kill each program")
	flag.StringVar(&b.svg, "svg", "bin/performance.svg", "where plot writes")
	flag.Parse()

	if flag.NArg() > 0 || min(b.n, b.large, b.kills) < 1 {
		return nil, errors.New("there are no arguments but flags, and -n, -large and -kills are at least 1")
	}
	for _, path := range []*string{&b.strand.path, &b.stock.path, &b.opentofu.path, &b.unpatched, &b.tools} {
		if *path != "" {
			var err error
			if *path, err = filepath.Abs(*path); err != nil {
				return nil, err
			}
		}
	}
	chosen, suitesErr := choose(*suiteList, names)
	shapes, shapesErr := choose(*shapeList, scalingShapes)
	b.shapes = shapes
	return chosen, errors.Join(suitesErr, shapesErr)
}

func choose(list string, known []string) ([]string, error) {
	chosen := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not one of: %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
