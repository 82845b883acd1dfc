package e2e

import (
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScript runs each file of testdata/script. Beside testscript's own
// commands, a script has:
//
//	[!] terraform ARG...       the binary under test
//	[!] stock ARG...           stock Terraform; also stock-1.13, stock-1.14, tofu, terragrunt, jq and dot
//	exits CODE PROGRAM ARG...  run a program that must exit with exactly that code
//	[!] says TEXT              the last program printed TEXT, on either stream, however wrapped
//
// The programs are on PATH too, for exec and for provisioners. $PLUGIN_DIR holds
// real providers, and $EXAMPLES is the repository's examples folder.
func TestScript(t *testing.T) {
	t.Parallel()
	commands := map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "says": says}
	for name := range programs(t) {
		commands[name] = program(name)
	}
	environ := append(Environ(t), noColor, "EXAMPLES="+Path(t, "examples"))
	testscript.Run(t, testscript.Params{
		Dir:                Path(t, "testdata", "script"),
		Cmds:               commands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environ...)
			return nil
		},
	})
}

func program(name string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		err := ts.Exec(name, args...)
		if !negated {
			ts.Check(err)
		} else if exitCode(err) <= 0 {
			ts.Fatalf("want %s to exit with an error, got %v", name, err)
		}
	}
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	err = ts.Exec(args[1], args[2:]...)
	if got := exitCode(err); got != want {
		ts.Fatalf("exited %d (%v), want %d", got, err, want)
	}
}

func says(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 1 {
		ts.Fatalf("usage: says TEXT")
	}
	if said := Says(ts.ReadFile("stdout")+"\n"+ts.ReadFile("stderr"), args[0]); said == negated {
		ts.Fatalf("output has %q: %t, want %t", args[0], said, !negated)
	}
}
