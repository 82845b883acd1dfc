package cos

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mitchellh/go-homedir"
	"github.com/tencentcloud/tencentcloud-sdk-go/tencentcloud/common"

	"github.com/hashicorp/terraform/internal/legacy/helper/schema"
)

const externalIDVariable = "TENCENTCLOUD_ASSUME_ROLE_EXTERNAL_ID"

// withLaterArguments gives the backend the ways to get credentials that Terraform 1.15 has.
func (b *Backend) withLaterArguments() *Backend {
	text := func(variable string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, DefaultFunc: schema.EnvDefaultFunc(variable, nil)}
	}
	b.Schema["cam_role_name"] = text("TENCENTCLOUD_CAM_ROLE_NAME")
	b.Schema["profile"] = text("TENCENTCLOUD_PROFILE")
	b.Schema["shared_credentials_dir"] = text("TENCENTCLOUD_SHARED_CREDENTIALS_DIR")
	b.Schema["assume_role"].Elem.(*schema.Resource).Schema["external_id"] = text(externalIDVariable)
	return b
}

// cliProfile is a credential file of the program tccli.
type cliProfile struct {
	SecretID, SecretKey, Token string
	Role                       string `json:"role-arn"`
	Session                    string `json:"role-session-name"`
}

// logIn is called with the credential that the arguments give. A profile stands in where that is
// empty, and the machine's role takes the place of both. A role to assume comes last: that of the
// block, or else of the environment, or else of the profile.
func (b *Backend) logIn(data *schema.ResourceData) error {
	var profile cliProfile
	var err error
	if b.credential.SecretId == "" && b.credential.SecretKey == "" {
		if profile, err = readProfile(data.Get("shared_credentials_dir").(string), data.Get("profile").(string)); err != nil {
			return err
		}
		b.credential = common.NewTokenCredential(profile.SecretID, profile.SecretKey, profile.Token)
	}
	if role := data.Get("cam_role_name").(string); role != "" {
		if b.credential, err = machineCredential(role); err != nil {
			return fmt.Errorf("getting the credential of the role %q: %w", role, err)
		}
	}

	if blocks := data.Get("assume_role").(*schema.Set).List(); len(blocks) > 0 {
		b.setExternalID(blocks[0].(map[string]any)["external_id"].(string))
		return handleAssumeRole(data, b)
	}
	role, session := profile.Role, profile.Session
	if os.Getenv(PROVIDER_ASSUME_ROLE_ARN) != "" && os.Getenv(PROVIDER_ASSUME_ROLE_SESSION_NAME) != "" {
		role, session = os.Getenv(PROVIDER_ASSUME_ROLE_ARN), os.Getenv(PROVIDER_ASSUME_ROLE_SESSION_NAME)
	}
	if role == "" || session == "" {
		return nil
	}
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv(PROVIDER_ASSUME_ROLE_SESSION_DURATION), "7200"))
	if err != nil {
		return fmt.Errorf("%s: %w", PROVIDER_ASSUME_ROLE_SESSION_DURATION, err)
	}
	b.setExternalID(os.Getenv(externalIDVariable))
	return b.updateCredentialWithSTS(role, session, seconds, "")
}

func (b *Backend) setExternalID(id string) {
	if id != "" {
		b.externalID = &id
	}
}

// readProfile lets only the default profile be missing.
func readProfile(dir, name string) (profile cliProfile, err error) {
	if dir, err = homedir.Expand(cmp.Or(dir, "~/.tccli")); err != nil {
		return profile, err
	}
	path := filepath.Join(dir, cmp.Or(name, "default")+".credential")
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && name == "":
		return profile, nil
	case err != nil:
		return profile, fmt.Errorf("reading the profile: %w", err)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &profile); err != nil {
		return profile, fmt.Errorf("%s: %w", path, err)
	}
	return profile, nil
}

func machineCredential(role string) (*common.Credential, error) {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get("http://metadata.tencentyun.com/latest/meta-data/cam/security-credentials/" + role)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	var reply struct{ TmpSecretID, TmpSecretKey, Token string }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.TmpSecretID == "" {
		return nil, fmt.Errorf("the metadata service answers %s, with no credential", response.Status)
	}
	return common.NewTokenCredential(reply.TmpSecretID, reply.TmpSecretKey, reply.Token), nil
}
