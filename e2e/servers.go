package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// StartMoto runs a mock of AWS on loopback until the test ends, and returns its URL.
func StartMoto(t testing.TB) string {
	t.Helper()
	cmd := exec.Command(Tool(t, "bin/moto_server"), "--host", "127.0.0.1", "--port", "0")
	cmd.Env = Environ(t)
	moto, err := url.Parse(serve(t, cmd, regexp.MustCompile(`http://127\.0\.0\.1:\d+`)))
	must(t, err)
	// Moto's threads share its tables without a lock, so it gets one request at a time.
	var turn sync.Mutex
	onward := httputil.NewSingleHostReverseProxy(moto)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		onward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// AWSEnviron returns the settings that send every AWS client to a mock.
func AWSEnviron(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"}
}

// StartPostgres runs an empty PostgreSQL on loopback until the test ends, and
// returns its connection string.
func StartPostgres(t testing.TB) string {
	t.Helper()
	command := func(name string, args ...string) *exec.Cmd {
		line := append([]string{Tool(t, "bin/"+name)}, args...)
		if os.Geteuid() == 0 {
			// PostgreSQL refuses root. Another real user might not be able to read the checkout.
			line = append([]string{"unshare", "--user", "--map-user=65534", "--map-group=65534"}, line...)
		}
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Env = Environ(t)
		return cmd
	}
	data := t.TempDir()
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=test", data).CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	host, port, err := net.SplitHostPort(free.Addr().String())
	must(t, err)
	serve(t, command("postgres", "-D", data, "-F", "-h", host, "-p", port, "-k", ""), regexp.MustCompile("ready to accept connections"))
	return "postgres://test@" + free.Addr().String() + "/postgres?sslmode=disable"
}

// StartAzurite runs a mock of Azure's blob storage on loopback until the test ends, and returns its URL.
func StartAzurite(t testing.TB, account, key string) string {
	t.Helper()
	cmd := exec.Command(Tool(t, "azurite/bin/node"), Tool(t, "azurite/bin/azurite-blob"), "--blobHost", "127.0.0.1", "--blobPort", "0",
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	cmd.Env, cmd.Dir = append(Environ(t), "AZURITE_ACCOUNTS="+account+":"+key), t.TempDir()
	return serve(t, cmd, regexp.MustCompile(`http://127\.0\.0\.1:[1-9]\d*`))
}

// serve runs a server until the test ends. It waits for the server to log that
// it is ready, and returns the text that matched.
func serve(t testing.TB, cmd *exec.Cmd, ready *regexp.Regexp) string {
	t.Helper()
	log, err := cmd.StderrPipe()
	must(t, err)
	cmd.Stdout = cmd.Stderr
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
