package e2e

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// StartMoto runs a mock of AWS on loopback until the test ends, and returns its URL.
func StartMoto(t testing.TB) string {
	t.Helper()
	cmd := exec.Command(Tool(t, "bin/moto_server"), "--host", "127.0.0.1", "--port", "0")
	cmd.Env = Environ(t)
	return serve(t, cmd, regexp.MustCompile(`http://127\.0\.0\.1:\d+`))
}

// AWSEnviron returns the settings that send every AWS client to a mock.
func AWSEnviron(url string) []string {
	return []string{"AWS_ENDPOINT_URL=" + url, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"}
}

// serve runs a server until the test ends. It waits for the server to log that
// it is ready, and returns the text that matched.
func serve(t testing.TB, cmd *exec.Cmd, ready *regexp.Regexp) string {
	t.Helper()
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	var seen strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &seen)); lines.Scan(); {
		if match := ready.FindString(lines.Text()); match != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stall the server
			return match
		}
	}
	t.Fatalf("%s ended before it was ready:\n%s", cmd.Path, &seen)
	return ""
}
