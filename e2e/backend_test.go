package e2e

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
)

var stockReleases = []string{"stock-1.13", "stock-1.14", "stock"}

// withBackend returns a folder whose every apply has something to do.
func withBackend(t *testing.T, name, arguments string) *Dir {
	t.Helper()
	d := NewDir(t)
	d.Write("backend.tf", fmt.Sprintf("terraform {\nbackend %q {\n%s\n}\n}\n", name, arguments))
	d.Write("main.tf", `resource "terraform_data" "a" { input = timestamp() }`)
	return d
}

// holdLock leaves an apply waiting at its prompt, and so holding the state's
// lock. The first function returned lets it finish, and the second kills it.
func holdLock(t *testing.T, d *Dir, program string) (finish, kill func()) {
	t.Helper()
	cmd := d.Command(program, "apply")
	answer, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	var seen strings.Builder
	output := bufio.NewReader(io.TeeReader(stdout, &seen))
	for !strings.Contains(seen.String(), "Enter a value") {
		if _, err := output.ReadByte(); err != nil {
			t.Fatalf("%s never asked for approval:\n%s", program, &seen)
		}
	}
	finish = func() {
		t.Helper()
		_, err := io.WriteString(answer, "yes\n")
		must(t, err)
		_, _ = io.Copy(io.Discard, output)
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%s apply: %v\n%s", program, err, &seen)
		}
	}
	kill = func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
	return finish, kill
}

// lockedOut checks that the program cannot take the lock, and returns the ID of the lock in its way.
func lockedOut(t *testing.T, d *Dir, program string) string {
	t.Helper()
	out := d.Exits(1, program, "plan")
	mustSay(t, out, "Error acquiring the state lock")
	return submatch(t, `(?m)^ +ID: +(\S+)`, out)
}

// contend has each of stock and Strand hold the lock against the other.
func contend(t *testing.T, d *Dir) {
	t.Helper()
	for _, pair := range [][2]string{{"stock", "terraform"}, {"terraform", "stock"}} {
		finish, _ := holdLock(t, d, pair[0])
		lockedOut(t, d, pair[1])
		finish()
		mustSay(t, d.Run(pair[1], "plan"), "1 to change")
	}
}

// shareFolder has each stock release and Strand work in a folder that the other initialised.
func shareFolder(t *testing.T, folder func(*testing.T) *Dir, initArgs ...string) {
	for _, stock := range stockReleases {
		for _, pair := range [][2]string{{stock, "terraform"}, {"terraform", stock}} {
			t.Run(pair[0]+" then "+pair[1], func(t *testing.T) {
				d, init := folder(t), append([]string{"init"}, initArgs...)
				d.Run(pair[0], init...)
				d.Run(pair[1], "apply", "-auto-approve")
				d.Run(pair[1], init...)
				mustSay(t, d.Run(pair[0], "plan"), "1 to change")
			})
		}
	}
}

func mustSay(t *testing.T, output, text string) {
	t.Helper()
	if !Says(output, text) {
		t.Fatalf("output lacks %q:\n%s", text, output)
	}
}

func submatch(t *testing.T, pattern, output string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("output does not match %s:\n%s", pattern, output)
	}
	return match[1]
}

// The hash covers every argument of the schema, so equal hashes mean that a
// folder passes between the programs. Before init, plan logs the hash and stops
// without configuring the backend.
func TestBackendHashIsStocks(t *testing.T) {
	t.Parallel()
	for name, arguments := range map[string]string{
		"azurerm":    "key = \"k\"\nuse_oidc = true\nclient_id = \"c\"",
		"consul":     "path = \"p\"\ngzip = true",
		"cos":        "bucket = \"b\"\nassume_role {\nrole_arn = \"r\"\nsession_name = \"s\"\nsession_duration = 1\n}",
		"gcs":        "bucket = \"b\"\nimpersonate_service_account_delegates = [\"d\"]",
		"http":       "address = \"a\"\nretry_max = 1",
		"kubernetes": "secret_suffix = \"s\"\nexec {\napi_version = \"v\"\ncommand = \"c\"\nargs = [\"a\"]\n}",
		"local":      "path = \"p\"",
		"oss":        "bucket = \"b\"\ntablestore_table = \"t\"\nassume_role {\nrole_arn = \"r\"\n}",
		"pg":         "schema_name = \"s\"\nskip_index_creation = true",
		"remote":     "organization = \"o\"\nworkspaces {\nname = \"w\"\n}",
		"s3": "use_lockfile = true\nendpoints = { s3 = \"e\" }\nassume_role = { role_arn = \"r\" }\n" +
			"assume_role_with_web_identity = { role_arn = \"r\" }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withBackend(t, name, arguments)
			d.Env = append(d.Env, "TF_LOG=trace")
			hash := func(program string) string { return submatch(t, `with hash value (\d+)`, d.Exits(1, program, "plan")) }
			got := hash("terraform")
			for _, stock := range stockReleases {
				if want := hash(stock); got != want {
					t.Errorf("the hash is %s, but that of %s is %s", got, stock, want)
				}
			}
		})
	}
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	connection := fmt.Sprintf("conn_str = %q", StartPostgres(t))
	shareFolder(t, func(t *testing.T) *Dir { return withBackend(t, "pg", connection) })

	d := withBackend(t, "pg", connection)
	d.Run("stock", "init")
	contend(t, d)
}
