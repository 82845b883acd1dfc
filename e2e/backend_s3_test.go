package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	lockFile  = "use_lockfile = true\n"
	lockTable = "dynamodb_table = \"locks\"\n"
)

// mockS3 is a moto with the bucket "states" and the table "locks".
type mockS3 struct{ url string }

func TestS3(t *testing.T) {
	t.Parallel()
	s := mockS3{StartMoto(t)}
	s.call(t, "s3", http.MethodPut, "/states", "", "")
	s.call(t, "dynamodb", http.MethodPost, "/", "DynamoDB_20120810.CreateTable", `{"TableName": "locks", "BillingMode": "PAY_PER_REQUEST",
		"KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}], "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}]}`)

	for name, test := range map[string]func(*testing.T){
		"shared folder":                 s.sharedFolder,
		"contention":                    s.contention,
		"force-unlock":                  s.forceUnlock,
		"force-unlock one of two":       s.forceUnlockOneOfTwo,
		"table refuses":                 s.tableRefuses,
		"new workspace":                 s.newWorkspace,
		"same request as stock":         s.sameRequest,
		"lock-timeout":                  s.lockTimeout,
		"holder leaves before its name": s.holderLeaves,
		"answer is lost":                s.answerLost,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// call makes a request that must succeed, unless it is for something that is absent.
func (s mockS3) call(t *testing.T, service, method, path, target, body string) (string, bool) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	must(t, err)
	// Moto checks no signature, but finds the service in it.
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20200101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	req.Header.Set("X-Amz-Target", target)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	must(t, err)
	if resp.StatusCode >= 300 && resp.StatusCode != http.StatusNotFound {
		t.Fatalf("%s %s: %s\n%s", method, path, resp.Status, answer)
	}
	return string(answer), resp.StatusCode != http.StatusNotFound
}

// stateKey gives each test a state of its own.
func stateKey(t *testing.T) string { return t.Name() }

func (s mockS3) lockFile(t *testing.T, method, body string) (string, bool) {
	t.Helper()
	return s.call(t, "s3", method, "/states/"+stateKey(t)+".tflock", "", body)
}

func (s mockS3) folder(t *testing.T, arguments string) *Dir {
	t.Helper()
	d := withBackend(t, "s3", fmt.Sprintf("bucket = \"states\"\nkey = %q\nuse_path_style = true\n%s", stateKey(t), arguments))
	d.Env = append(d.Env, AWSEnviron(s.url)...)
	return d
}

func (s mockS3) initialised(t *testing.T, arguments string) *Dir {
	t.Helper()
	d := s.folder(t, arguments)
	d.Run("stock", "init")
	return d
}

// intercepted returns the same mock behind a proxy that hands each request for
// a lock file to intercept, along with the way on to the mock.
func (s mockS3) intercepted(t *testing.T, intercept func(http.ResponseWriter, *http.Request, http.Handler)) mockS3 {
	t.Helper()
	target, err := url.Parse(s.url)
	must(t, err)
	onward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tflock") {
			intercept(w, r, onward)
		} else {
			onward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return mockS3{proxy.URL}
}

func (s mockS3) sharedFolder(t *testing.T) {
	// With a part given to init, only an equal hash lets a folder through.
	shareFolder(t, func(t *testing.T) *Dir { return s.folder(t, lockFile) }, "-backend-config=encrypt=true")
}

func (s mockS3) contention(t *testing.T) {
	for name, locks := range map[string]string{"file": lockFile, "table": lockTable, "both": lockFile + lockTable} {
		t.Run(name, func(t *testing.T) { contend(t, s.initialised(t, locks)) })
	}
}

func (s mockS3) forceUnlock(t *testing.T) {
	for name, locks := range map[string]string{"file": lockFile, "both": lockFile + lockTable} {
		t.Run(name, func(t *testing.T) {
			d := s.initialised(t, locks)
			for _, pair := range [][2]string{{"stock", "terraform"}, {"terraform", "stock"}} {
				_, kill := holdLock(t, d, pair[0])
				kill()
				id := lockedOut(t, d, pair[1])
				mustSay(t, d.Exits(1, pair[1], "force-unlock", "-force", "another"), "does not match")
				if still := lockedOut(t, d, pair[1]); still != id {
					t.Fatalf("a wrong ID changed the lock from %s to %s", id, still)
				}
				d.Run(pair[1], "force-unlock", "-force", id)
				d.Run(pair[0], "plan")
			}
		})
	}
}

func (s mockS3) forceUnlockOneOfTwo(t *testing.T) {
	d := s.initialised(t, lockFile+lockTable)
	for _, only := range []string{lockFile, lockTable} {
		_, kill := holdLock(t, s.initialised(t, only), "stock")
		kill()
		d.Exits(1, "terraform", "force-unlock", "-force", lockedOut(t, d, "terraform"))
		d.Run("terraform", "plan")
	}
}

func (s mockS3) tableRefuses(t *testing.T) {
	finish, _ := holdLock(t, s.initialised(t, lockTable), "stock")
	d := s.initialised(t, lockFile+lockTable)
	lockedOut(t, d, "terraform")
	if content, exists := s.lockFile(t, http.MethodGet, ""); exists {
		t.Errorf("the lock file was left behind: %s", content)
	}
	finish()
	d.Run("terraform", "plan")
}

func (s mockS3) newWorkspace(t *testing.T) {
	d := s.initialised(t, lockFile)
	d.Run("terraform", "workspace", "new", "blue")
	finish, _ := holdLock(t, d, "terraform")
	lockedOut(t, d, "stock")
	s.initialised(t, lockFile).Run("stock", "plan") // the default workspace is free
	finish()
}

func (s mockS3) sameRequest(t *testing.T) {
	for name, arguments := range map[string]string{
		"plain":        "",
		"acl":          "encrypt = true\nacl = \"bucket-owner-full-control\"",
		"kms":          "encrypt = true\nkms_key_id = \"arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-44cd-86ef-1234567890ab\"",
		"customer key": fmt.Sprintf("encrypt = true\nsse_customer_key = %q", base64.StdEncoding.EncodeToString(make([]byte, 32))),
	} {
		t.Run(name, func(t *testing.T) {
			requests := make(chan string, 100)
			d := s.intercepted(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
				kept := http.Header{}
				for name, values := range r.Header {
					if name == "If-None-Match" || name == "X-Amz-Acl" || strings.HasPrefix(name, "X-Amz-Server-Side-Encryption") {
						kept[name] = values
					}
				}
				requests <- fmt.Sprintln(r.Method, r.URL.Path, kept)
				onward.ServeHTTP(w, r)
			}).initialised(t, lockFile+arguments)
			trace := func(program string) (all string) {
				d.Run(program, "plan")
				for len(requests) > 0 {
					all += <-requests
				}
				return all
			}
			got, want := trace("terraform"), trace("stock")
			if got != want || !strings.Contains(got, "If-None-Match:[*]") {
				t.Errorf("Strand sent:\n%sStock sent:\n%s", got, want)
			}
		})
	}
}

const foreignLock = `{"ID": "foreign", "Operation": "OperationTypeApply"}`

func (s mockS3) lockTimeout(t *testing.T) {
	s.lockFile(t, http.MethodPut, foreignLock)
	var released atomic.Bool
	d := s.intercepted(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		onward.ServeHTTP(w, r)
		if r.Method == http.MethodGet && !released.Swap(true) {
			release(r, onward)
		}
	}).initialised(t, lockFile)
	d.Run("terraform", "plan", "-lock-timeout=5m")
}

func (s mockS3) holderLeaves(t *testing.T) {
	s.lockFile(t, http.MethodPut, foreignLock)
	var released atomic.Bool
	d := s.intercepted(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		if r.Method == http.MethodGet && !released.Swap(true) {
			release(r, onward)
		}
		onward.ServeHTTP(w, r)
	}).initialised(t, lockFile)
	d.Run("terraform", "plan")
}

// release deletes the lock file that a request reads.
func release(read *http.Request, onward http.Handler) {
	r := read.Clone(read.Context())
	r.Method, r.URL.RawQuery = http.MethodDelete, ""
	onward.ServeHTTP(httptest.NewRecorder(), r)
}

func (s mockS3) answerLost(t *testing.T) {
	var lost atomic.Bool
	d := s.intercepted(t, func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		if r.Method == http.MethodPut && !lost.Swap(true) {
			onward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		onward.ServeHTTP(w, r)
	}).initialised(t, lockFile)
	finish, _ := holdLock(t, d, "terraform")
	content, _ := s.lockFile(t, http.MethodGet, "")
	var info struct{ Operation, Path string }
	must(t, json.Unmarshal([]byte(content), &info))
	if info.Operation != "OperationTypeApply" || info.Path != "states/"+stateKey(t) {
		t.Errorf("wrong lock file: %s", content)
	}
	finish()
	if _, exists := s.lockFile(t, http.MethodGet, ""); exists {
		t.Error("the lock file was left behind")
	}
}
