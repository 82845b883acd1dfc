package init

import (
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/backend"
	backendS3 "github.com/hashicorp/terraform/internal/backend/remote-state/s3"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// stockDifferences holds the backends that differ from 1.8.5, where their code comes from, in what
// stock takes. azurerm, cos and oss see to that themselves. Stock 1.14 and 1.15 changed no schema.
var stockDifferences = map[string]difference{
	"kubernetes": {singleBlocks: []string{"exec"}, check: checkSecretSuffix},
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

// endsInNumber matches what the kubernetes backend would take for the index of a later part of the state.
var endsInNumber = regexp.MustCompile(`(^|-)0*[1-9][0-9]*$`)

func checkSecretSuffix(config cty.Value) (diags tfdiags.Diagnostics) {
	if suffix := config.GetAttr("secret_suffix"); !suffix.IsNull() && endsInNumber.MatchString(suffix.AsString()) {
		return diags.Append(tfdiags.AttributeValue(tfdiags.Error, "Invalid secret_suffix",
			`The secret_suffix must not end with "-NUMBER", since that is how the backend names the parts of a large state.`, cty.GetAttrPath("secret_suffix")))
	}
	return nil
}
