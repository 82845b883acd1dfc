package azure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform/internal/legacy/helper/schema"
)

// withLaterArguments gives the backend the arguments and variables of Terraform 1.15, and its logins.
func (b *Backend) withLaterArguments() *Backend {
	text := func(variables ...string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, DefaultFunc: schema.MultiEnvDefaultFunc(variables, "")}
	}
	flag := func(variable string, otherwise bool) *schema.Schema {
		return &schema.Schema{Type: schema.TypeBool, Optional: true, DefaultFunc: schema.EnvDefaultFunc(variable, otherwise)}
	}
	b.Schema["ado_pipeline_service_connection_id"] = text("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID")
	b.Schema["client_certificate"] = text("ARM_CLIENT_CERTIFICATE")
	b.Schema["client_id_file_path"] = text("ARM_CLIENT_ID_FILE_PATH")
	b.Schema["client_secret_file_path"] = text("ARM_CLIENT_SECRET_FILE_PATH")
	b.Schema["metadata_host"] = text("ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST")
	b.Schema["oidc_request_url"] = text("ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI")
	b.Schema["oidc_request_token"] = text("ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN")
	b.Schema["lookup_blob_endpoint"] = flag("ARM_USE_DNS_ZONE_ENDPOINT", false)
	b.Schema["use_aks_workload_identity"] = flag("ARM_USE_AKS_WORKLOAD_IDENTITY", false)
	b.Schema["use_cli"] = flag("ARM_USE_CLI", true)

	b.ConfigureFunc = func(ctx context.Context) (err error) {
		args := arguments{schema.FromContextBackendConfig(ctx)}
		b.containerName, b.accountName, b.keyName, b.snapshot = args.text("container_name"), args.text("storage_account_name"), args.text("key"), args.flag("snapshot")
		b.armClient, err = connect(ctx, args)
		return err
	}
	return b
}

type arguments struct{ *schema.ResourceData }

func (a arguments) text(name string) string { return a.Get(name).(string) }
func (a arguments) flag(name string) bool   { return a.Get(name).(bool) }

// identity is who logs in, with the secret or the OIDC token, if any.
type identity struct{ tenant, client, secret, token string }

// identity gathers each part from its argument, its file and the variables of AKS, which must agree.
func (a arguments) identity() (id identity, err error) {
	aks := func(variable string) string {
		if !a.flag("use_aks_workload_identity") {
			return ""
		}
		return os.Getenv(variable)
	}
	var errs []error
	file := func(path string) string {
		if path == "" {
			return ""
		}
		content, err := os.ReadFile(path)
		errs = append(errs, err)
		return strings.TrimPrefix(string(content), "\ufeff")
	}
	agreed := func(sources string, values ...string) (agreed string) {
		for _, value := range values {
			if value = strings.TrimSpace(value); agreed == "" {
				agreed = value
			} else if value != "" && value != agreed {
				errs = append(errs, fmt.Errorf("%s differ; give only one of them", sources))
			}
		}
		return agreed
	}
	id.tenant = agreed("tenant_id and AZURE_TENANT_ID", a.text("tenant_id"), aks("AZURE_TENANT_ID"))
	id.client = agreed("client_id, client_id_file_path and AZURE_CLIENT_ID", a.text("client_id"), file(a.text("client_id_file_path")), aks("AZURE_CLIENT_ID"))
	id.secret = agreed("client_secret and client_secret_file_path", a.text("client_secret"), file(a.text("client_secret_file_path")))
	if a.usesOIDC() {
		id.token = agreed("oidc_token, oidc_token_file_path and AZURE_FEDERATED_TOKEN_FILE", a.text("oidc_token"), file(a.text("oidc_token_file_path")), file(aks("AZURE_FEDERATED_TOKEN_FILE")))
	}
	return id, errors.Join(errs...)
}

func (a arguments) usesOIDC() bool { return a.flag("use_oidc") || a.flag("use_aks_workload_identity") }
