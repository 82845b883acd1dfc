// Command check runs the tests and the linter inside the assembled tree, where
// "./..." would take in all of upstream. It runs from the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

const usage = `usage:
  check patches             keep the patches small, formatted and independent
  check suites [PACKAGE...] test each package that we patch or add to
  check race [PACKAGE...]   run our own tests under the race detector
  check soak [FLAG...]      check the laws on many new histories; -help lists the flags
  check shadows [-update]   name the upstream functions that have changed under our copies
  check lint [PACKAGE...]   lint our own files`

const treeDir = "tree"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "check:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	switch command, packages := args[0], args[1:]; command {
	case "patches":
		return checkPatches()
	case "suites":
		return runSuites(packages)
	case "race":
		return runRace(packages)
	case "soak":
		return runSoak(args[1:])
	case "shadows":
		return checkShadows(args[1:])
	case "lint":
		return runLint(packages)
	default:
		return errors.New(usage)
	}
}

func inTree(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = treeDir, os.Stderr
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}
