package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// firstRequests runs an init that the stand-in cuts short, with stock and with Strand. describe
// answers a request, and says what matters of it. Both must make the wanted ones.
func firstRequests(t *testing.T, folder func() *Dir, describe func(http.ResponseWriter, *http.Request) string, want []string, hosts ...string) {
	t.Helper()
	for _, program := range []string{"stock", "terraform"} {
		var mu sync.Mutex
		var seen []string
		d := folder()
		d.Env = append(d.Env, standIn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if line := describe(w, r); !slices.Contains(seen, line) {
				seen = append(seen, line)
			}
		}), hosts...)...)
		if out := d.Exits(1, program, "init"); !slices.Equal(seen, want) {
			t.Errorf("%s made the requests %q, want %q:\n%s", program, seen, want, out)
		}
	}
}

func TestCOSCredentials(t *testing.T) {
	t.Parallel()
	signer := regexp.MustCompile(`(?:q-ak|Credential)=([\w-]+)`)
	describe := func(w http.ResponseWriter, r *http.Request) string {
		if strings.HasPrefix(r.Host, "metadata.") {
			answer(w, `{"TmpSecretId": "of-machine", "TmpSecretKey": "k", "Token": "t", "Code": "Success"}`)
			return r.URL.Path
		}
		id := append(signer.FindStringSubmatch(r.Header.Get("Authorization")), "", "")[1]
		if strings.HasPrefix(r.Host, "sts.") {
			var role struct{ RoleArn, ExternalID string }
			_ = json.NewDecoder(r.Body).Decode(&role) // what is missing shows in the line
			answer(w, `{"Response": {"Credentials": {"TmpSecretId": "of-role", "TmpSecretKey": "k", "Token": "t"}}}`)
			return strings.TrimSpace(fmt.Sprint(id, " assumes ", role.RoleArn, " ", role.ExternalID))
		}
		w.WriteHeader(http.StatusForbidden)
		return id
	}
	const given = "secret_id = \"given\"\nsecret_key = \"k\"\n"
	for name, c := range map[string]struct {
		arguments, env string
		want           []string
	}{
		"a profile":              {"profile = \"p\"\nshared_credentials_dir = \"cli\"", "", []string{"of-p"}},
		"the default profile":    {"", "TENCENTCLOUD_SHARED_CREDENTIALS_DIR=cli", []string{"of-default assumes arn", "of-role"}},
		"arguments come first":   {given + "profile = \"p\"\nshared_credentials_dir = \"cli\"", "", []string{"given"}},
		"the machine's role":     {`cam_role_name = "cam"`, "", []string{"/latest/meta-data/cam/security-credentials/cam", "of-machine"}},
		"an external id":         {given + "assume_role {\nrole_arn = \"r\"\nsession_name = \"s\"\nsession_duration = 1\nexternal_id = \"e\"\n}", "", []string{"given assumes r e", "of-role"}},
		"a role from a variable": {given, "TENCENTCLOUD_ASSUME_ROLE_ARN=r TENCENTCLOUD_ASSUME_ROLE_SESSION_NAME=s", []string{"given assumes r", "of-role"}},
	} {
		t.Run(name, func(t *testing.T) {
			firstRequests(t, func() *Dir {
				d := withBackend(t, "cos", "region = \"r\"\nbucket = \"b-1\"\n"+c.arguments)
				d.Env = append(d.Env, strings.Fields(c.env)...)
				d.Write("cli/p.credential", `{"secretId": "of-p", "secretKey": "k"}`)
				d.Write("cli/default.credential", `{"secretId": "of-default", "secretKey": "k", "role-arn": "arn", "role-session-name": "s"}`)
				return d
			}, describe, c.want, "sts.tencentcloudapi.com", "b-1.cos.r.myqcloud.com")
		})
	}
}

func TestOSSArguments(t *testing.T) {
	t.Parallel()
	var seen []string
	var mu sync.Mutex
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		signer, _, _ := strings.Cut(r.Header.Get("Authorization"), ":")
		seen = append(seen, cmp.Or(r.Header.Get("X-Ots-Instancename"), signer))
		if signer == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		answer(w, "<ListBucketResult></ListBucketResult>")
	}))
	defer service.Close()
	for _, program := range []string{"stock", "terraform"} {
		d := withBackend(t, "oss", "bucket = \"bucket\"\ntablestore_table = \"locks\"\ntablestore_instance_name = \"named\"")
		d.Env = append(d.Env, "ALIBABA_CLOUD_ACCESS_KEY_ID=id", "ALIBABA_CLOUD_ACCESS_KEY_SECRET=k", "ALIBABA_CLOUD_REGION=r", "ALIBABA_CLOUD_OSS_ENDPOINT="+service.URL,
			"ALIBABA_CLOUD_TABLESTORE_ENDPOINT="+service.URL, "HTTP_PROXY=http://127.0.0.1:0", "NO_PROXY=127.0.0.1")
		seen = nil
		if out := d.Exits(1, program, "init"); !slices.Equal(slices.Compact(seen), []string{"OSS id", "named"}) {
			t.Errorf("%s made the requests %q:\n%s", program, seen, out)
		}
	}
}

func TestLockedHTTPBackendShowsTheHolder(t *testing.T) {
	t.Parallel()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"LOCK": http.StatusLocked, http.MethodGet: http.StatusNotFound}[r.Method])
		answer(w, `{"ID": "held-1"}`)
	}))
	defer service.Close()
	d := withBackend(t, "http", fmt.Sprintf("address = %q\nlock_address = %[1]q", service.URL))
	d.Run("terraform", "init")
	if id := lockedOut(t, d, "terraform"); id != "held-1" {
		t.Errorf("the lock that is shown is %s", id)
	}
}

func TestRemoteWorkspaceVersions(t *testing.T) {
	t.Parallel()
	for version, accepted := range map[string]bool{"1.13.3": true, "1.15.5": true, "~> 1.14.0": true, "1.12.0": false, "1.16.0": false} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("TFP-API-Version", "2.6")
			switch {
			case strings.Contains(r.URL.Path, "state-version"):
				w.WriteHeader(http.StatusNotFound)
			case strings.HasSuffix(r.URL.Path, "/entitlement-set"):
				answer(w, `{"data": {"id": "e", "type": "entitlement-sets", "attributes": {"operations": true}}}`)
			default:
				answer(w, fmt.Sprintf(`{"data": {"id": "ws-1", "type": "workspaces", "attributes": {"name": "w", "terraform-version": %q, "execution-mode": "remote"}}}`, version))
			}
		}))
		defer service.Close()
		host := service.Listener.Addr().String()
		for _, block := range []string{"cloud", `backend "remote"`} {
			d := NewDir(t)
			d.Write("main.tf", fmt.Sprintf("terraform {\n%s {\nhostname = %q\norganization = \"o\"\nworkspaces { name = \"w\" }\n}\n}\n", block, host))
			d.Write("cli.tfrc", fmt.Sprintf("credentials %[1]q { token = \"made-up\" }\nhost %[1]q {\nservices = { \"tfe.v2\" = %[2]q, \"tfe.v2.1\" = %[2]q }\n}\n", host, service.URL+"/api/v2/"))
			d.Env = append(d.Env, "TF_CLI_CONFIG_FILE=cli.tfrc")
			d.Run("terraform", "init")
			// Past the check of the version, it finds no state.
			if out := d.Exits(1, "terraform", "state", "rm", "terraform_data.a"); Says(out, "local Terraform version") == accepted {
				t.Errorf("%s on %s:\n%s", block, version, out)
			}
		}
	}
}
