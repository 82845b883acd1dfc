// Package e2e tests the built binary from outside, as a user runs it.
//
// Most tests are scripts in testdata/script; script_test.go lists the commands
// they can use. Tests that need Go start from [NewDir].
//
// The tests expect bin/terraform to be built, and the programs that "make
// tools" installs to be in the folder that TOOLS names, or else in .tools.
package e2e

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Path locates a file from the repository's root. Go runs this package's tests
// in the package's folder.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", filepath.Join(elem...)))
	must(t, err)
	return path
}

// Strand returns the path of the binary under test.
func Strand(t testing.TB) string {
	t.Helper()
	return existing(t, Path(t, "bin", "terraform"), "make")
}

// Stock returns the path of the newest stock Terraform.
func Stock(t testing.TB) string {
	t.Helper()
	return Tool(t, "bin/terraform")
}

// PluginDir returns a folder of real providers, for init's -plugin-dir.
func PluginDir(t testing.TB) string {
	t.Helper()
	return Tool(t, "plugins")
}

// Tool returns the path of a file that "make tools" installs, such as "bin/tofu".
func Tool(t testing.TB, name string) string {
	t.Helper()
	prefix := cmp.Or(os.Getenv("TOOLS"), ".tools")
	if !filepath.IsAbs(prefix) {
		prefix = Path(t, prefix)
	}
	return existing(t, filepath.Join(prefix, name), "make tools")
}

func existing(t testing.TB, path, remedy string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run %q first", err, remedy)
	}
	return path
}

// programs maps the names that tests call programs by to their paths.
func programs(t testing.TB) map[string]string {
	t.Helper()
	return map[string]string{
		"terraform":  Strand(t),
		"stock":      Stock(t),
		"stock-1.13": Tool(t, "stock-1.13/bin/terraform"),
		"stock-1.14": Tool(t, "stock-1.14/bin/terraform"),
		"tofu":       Tool(t, "bin/tofu"),
		"jq":         Tool(t, "bin/jq"),
		"dot":        Tool(t, "bin/dot"),
		"terragrunt": Tool(t, "bin/terragrunt"),
	}
}

// Environ returns an environment that holds none of the user's settings or
// credentials, and has "terraform", "stock" and the other programs on its PATH.
func Environ(t testing.TB) []string {
	t.Helper()
	home, bin := t.TempDir(), t.TempDir()
	for name, path := range programs(t) {
		must(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	cliConfig := filepath.Join(home, "empty.tfrc")
	must(t, os.WriteFile(cliConfig, nil, 0o644))
	return []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home,
		"TF_CLI_CONFIG_FILE=" + cliConfig,
		"PLUGIN_DIR=" + PluginDir(t),
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// noColor keeps escape codes out of the output that tests match.
const noColor = "TF_CLI_ARGS=-no-color"

// Dir is a temporary working folder, and the environment of what runs in it.
type Dir struct {
	Path string
	Env  []string
	t    testing.TB
}

// NewDir returns an empty folder that is removed when the test ends.
func NewDir(t testing.TB) *Dir {
	t.Helper()
	return &Dir{Path: t.TempDir(), Env: append(Environ(t), noColor), t: t}
}

// Write creates a file, and the folders above it.
func (d *Dir) Write(name, content string) {
	d.t.Helper()
	path := filepath.Join(d.Path, name)
	must(d.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(d.t, os.WriteFile(path, []byte(content), 0o644))
}

// Read returns a file's content.
func (d *Dir) Read(name string) string {
	d.t.Helper()
	content, err := os.ReadFile(filepath.Join(d.Path, name))
	must(d.t, err)
	return string(content)
}

// Command prepares a program, given by its path or by a name such as
// "terraform" or "stock". It is killed if it outlives the test.
func (d *Dir) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), cmp.Or(programs(d.t)[program], program), args...)
	cmd.Dir, cmd.Env = d.Path, d.Env
	return cmd
}

// Run runs a program that must succeed, and returns all that it printed.
func (d *Dir) Run(program string, args ...string) string {
	d.t.Helper()
	return d.Exits(0, program, args...)
}

// Exits runs a program that must exit with the code, and returns all that it printed.
func (d *Dir) Exits(want int, program string, args ...string) string {
	d.t.Helper()
	out, err := d.Command(program, args...).CombinedOutput()
	if got := exitCode(err); got != want {
		d.t.Fatalf("%s %q exited %d (%v), want %d:\n%s", program, args, got, err, want, out)
	}
	return string(out)
}

// exitCode is -1 for a program that did not start, or that a signal ended.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// Says reports whether the output holds the text, however its lines were wrapped.
func Says(output, text string) bool {
	unwrap := func(s string) string { return strings.Join(strings.Fields(strings.ReplaceAll(s, "│", "")), " ") }
	return strings.Contains(unwrap(output), unwrap(text))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
