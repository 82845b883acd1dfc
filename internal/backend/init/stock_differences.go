package init

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/backend"
	backendS3 "github.com/hashicorp/terraform/internal/backend/remote-state/s3"
)

// stockDifferences holds each backend whose schema changed between 1.8.5, where
// its code comes from, and stock 1.13. Stock 1.14 and 1.15 changed none.
var stockDifferences = map[string]difference{
	"azurerm": {missing: []argument{
		{"ado_pipeline_service_connection_id", cty.String, "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID"},
		{"client_certificate", cty.String, "ARM_CLIENT_CERTIFICATE"},
		{"client_id_file_path", cty.String, "ARM_CLIENT_ID_FILE_PATH"},
		{"client_secret_file_path", cty.String, "ARM_CLIENT_SECRET_FILE_PATH"},
		{"lookup_blob_endpoint", cty.Bool, "ARM_USE_DNS_ZONE_ENDPOINT"},
		{"use_aks_workload_identity", cty.Bool, "ARM_USE_AKS_WORKLOAD_IDENTITY"},
		{"use_cli", cty.Bool, "ARM_USE_CLI"},
	}},
	"cos": {missing: []argument{
		{"assume_role.external_id", cty.String, "TENCENTCLOUD_ASSUME_ROLE_EXTERNAL_ID"},
		{"cam_role_name", cty.String, "TENCENTCLOUD_CAM_ROLE_NAME"},
		{"profile", cty.String, "TENCENTCLOUD_PROFILE"},
		{"shared_credentials_dir", cty.String, "TENCENTCLOUD_SHARED_CREDENTIALS_DIR"},
	}},
	"kubernetes": {singleBlocks: []string{"exec"}},
	"oss": {missing: []argument{
		{"tablestore_instance_name", cty.String, ""},
	}},
	"s3": {removed: []string{
		"assume_role_duration_seconds", "assume_role_policy", "assume_role_policy_arns", "assume_role_tags",
		"assume_role_transitive_tag_keys", "external_id", "role_arn", "session_name",
	}},
}

// matchStock brings the registered backends into line with stock 1.13. The
// caller holds backendsLock.
func matchStock() {
	backends["s3"] = backendS3.NewWithLockFile
	for name, diff := range stockDifferences {
		older := backends[name]
		backends[name] = func() backend.Backend { return &stockShaped{Backend: older(), name: name, difference: diff} }
	}
	RemovedBackends["oci"] = `Strand does not have the "oci" backend. Use stock Terraform for this configuration, or move the state to another backend.`
}
