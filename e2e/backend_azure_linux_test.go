package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	azureKey     = "bWFkZS11cC1rZXk="
	azureStorage = "storage_account_name = \"acct\"\ncontainer_name = \"states\"\nkey = \"k\"\n"
)

// azureSAS is a shared access signature for all of the account.
func azureSAS() string {
	const permissions, expiry, version = "rwdlacup", "2099-01-01T00:00:00Z", "2018-11-09"
	key, _ := base64.StdEncoding.DecodeString(azureKey)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join([]string{"acct", permissions, "b", "sco", "", expiry, "", "", version, ""}, "\n")))
	return url.Values{"sv": {version}, "ss": {"b"}, "srt": {"sco"}, "sp": {permissions}, "se": {expiry}, "sig": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}.Encode()
}

// fakeAzure stands in for the logins and for Resource Manager, and passes storage on to Azurite.
type fakeAzure struct {
	storage *httputil.ReverseProxy
	mu      sync.Mutex
	// seen has a line for each kind of request.
	seen []string
}

func (a *fakeAzure) note(words ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if line := strings.Join(words, " "); !slices.Contains(a.seen, line) {
		a.seen = append(a.seen, line)
	}
}

func (a *fakeAzure) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, _, _ := strings.Cut(r.Host, ":")
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case strings.HasPrefix(r.URL.Path, "/metadata/"):
		answer(w, `{"name": "Other", "resourceManager": "https://manager.test/", "microsoftGraphResourceId": "https://graph.test/",
			"authentication": {"loginEndpoint": "https://login.test", "audiences": ["https://manager.test/"], "tenant": "common", "identityProvider": "AAD"},
			"suffixes": {"storage": "storage.test"}}`)
	case host == "pipeline.test":
		a.note(r.Method, host, credential, r.URL.Query().Get("api-version"), r.URL.Query().Get("serviceConnectionId"))
		answer(w, `{"oidcToken": "from-devops", "value": "from-github"}`)
	case strings.HasPrefix(host, "login."):
		proof := r.FormValue("client_secret") + r.FormValue("client_assertion")
		if strings.Count(proof, ".") == 2 {
			proof = "signed"
		}
		scope, _ := url.Parse(r.FormValue("scope"))
		a.note(host, strings.Split(r.URL.Path, "/")[1], r.FormValue("client_id"), proof, scope.Host)
		answer(w, fmt.Sprintf(`{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, "for-"+scope.Host))
	case strings.HasPrefix(host, "manage"):
		a.note(r.Method, host, credential, strings.Split(r.URL.Path, "/")[2])
		answer(w, `{"keys": [{"keyName": "key1", "value": "`+azureKey+`", "permissions": "FULL"}],
			"id": "/subscriptions/sub/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/acct", "name": "acct", "kind": "StorageV2",
			"properties": {"primaryEndpoints": {"blob": "https://acct.z1.blob.storage.azure.net/"}}}`)
	default:
		if scheme == "Bearer" {
			scheme = credential
			r.Header.Del("Authorization")
			r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+azureSAS(), "&")
		}
		a.note(host, scheme)
		a.storage.ServeHTTP(w, r)
	}
}

// startAzure returns a function that makes a folder with a stand-in of its own, on one storage account.
func startAzure(t *testing.T) func(t *testing.T, arguments string) (*Dir, *fakeAzure) {
	azurite, err := url.Parse(StartAzurite(t, "acct", azureKey))
	must(t, err)
	create, err := http.NewRequestWithContext(t.Context(), http.MethodPut, azurite.String()+"/acct/states?restype=container&"+azureSAS(), nil)
	must(t, err)
	created, err := http.DefaultClient.Do(create)
	must(t, err)
	if must(t, created.Body.Close()); created.StatusCode != http.StatusCreated {
		t.Fatalf("creating the container: %s", created.Status)
	}
	return func(t *testing.T, arguments string) (*Dir, *fakeAzure) {
		d, azure := withBackend(t, "azurerm", azureStorage+arguments), &fakeAzure{storage: httputil.NewSingleHostReverseProxy(azurite)}
		d.Env = append(d.Env, standIn(t, azure, "login.microsoftonline.com", "management.azure.com", "acct.blob.core.windows.net", "acct.z1.blob.storage.azure.net",
			"metadata.test", "login.test", "manager.test", "acct.blob.storage.test", "pipeline.test")...)
		return d, azure
	}
}

func TestAzureSharesStateAndLock(t *testing.T) {
	t.Parallel()
	folder := startAzure(t)
	withKey := func(t *testing.T) *Dir {
		d, _ := folder(t, fmt.Sprintf("access_key = %q", azureKey))
		return d
	}
	shareFolder(t, withKey)
	d := withKey(t)
	d.Run("stock", "init")
	contend(t, d)
}

// Each login must make the requests that stock makes, and no others.
func TestAzureLogins(t *testing.T) {
	t.Parallel()
	folder := startAzure(t)
	pfx, err := os.ReadFile(Path(t, "testdata", "made-up-client.pfx"))
	must(t, err)
	const (
		who     = "tenant_id = \"t\"\nclient_id = \"c\"\nuse_cli = false\n"
		byToken = "use_azuread_auth = true\n"
		lookUp  = "subscription_id = \"sub\"\nresource_group_name = \"group\"\n"
		login   = "login.microsoftonline.com t c "
	)
	for name, c := range map[string]struct{ arguments, env, want string }{
		"a secret, and no subscription": {who + byToken + `client_secret = "s"`, "", login + "s storage.azure.com"},
		"files":                         {byToken + "tenant_id = \"t\"\nclient_id_file_path = \"id\"", "ARM_CLIENT_SECRET_FILE_PATH=secret", login + "from-file storage.azure.com"},
		"a certificate in base64": {
			who + byToken + `client_certificate_password = "made-up"`, "ARM_CLIENT_CERTIFICATE=" + base64.StdEncoding.EncodeToString(pfx), login + "signed storage.azure.com",
		},
		"Azure DevOps": {
			who + byToken + "use_oidc = true", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID=conn SYSTEM_OIDCREQUESTURI=https://pipeline.test/oidc SYSTEM_ACCESSTOKEN=job",
			"POST pipeline.test job 7.1 conn",
		},
		"GitHub": {who + byToken + "use_oidc = true", "ACTIONS_ID_TOKEN_REQUEST_URL=https://pipeline.test/oidc ACTIONS_ID_TOKEN_REQUEST_TOKEN=job", login + "from-github storage.azure.com"},
		"AKS": {
			byToken + "use_aks_workload_identity = true", "AZURE_TENANT_ID=t AZURE_CLIENT_ID=c AZURE_FEDERATED_TOKEN_FILE=secret", login + "from-file storage.azure.com",
		},
		"the access key is looked up": {who + lookUp + `client_secret = "s"`, "", "acct.z1.blob.storage.azure.net SharedKey"},
		"the endpoint is looked up":   {who + lookUp + byToken + "client_secret = \"s\"\nlookup_blob_endpoint = true", "", "acct.z1.blob.storage.azure.net for-storage.azure.com"},
		"a metadata host":             {who + byToken + `client_secret = "s"`, "ARM_METADATA_HOSTNAME=metadata.test", "login.test t c s storage.azure.com"},
	} {
		t.Run(name, func(t *testing.T) {
			requests := map[string][]string{}
			for _, program := range []string{"terraform", "stock"} {
				d, azure := folder(t, c.arguments)
				d.Env = append(d.Env, strings.Fields(c.env)...)
				d.Write("id", "c\r\n")
				d.Write("secret", "from-file\n")
				d.Run(program, "init")
				requests[program] = slices.Sorted(slices.Values(azure.seen))
			}
			if !slices.Contains(requests["terraform"], c.want) || !slices.Equal(requests["terraform"], requests["stock"]) {
				t.Errorf("want %q among the same requests:\nStrand: %q\n stock: %q", c.want, requests["terraform"], requests["stock"])
			}
		})
	}
	for arguments, want := range map[string]string{
		who + byToken: "use_cli is false",
		who + "client_secret = \"s\"\nresource_group_name = \"group\"":                 "subscription_id is needed",
		who + byToken + "client_secret = \"s\"\nclient_secret_file_path = \"main.tf\"": "client_secret and client_secret_file_path differ",
		who + byToken + `client_certificate = "?"`:                                     "not in base64",
	} {
		d, _ := folder(t, arguments)
		mustSay(t, d.Exits(1, "terraform", "init"), want)
	}
}
