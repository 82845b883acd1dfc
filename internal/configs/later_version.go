package configs

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/release"
	"github.com/hashicorp/terraform/version"
)

// VersionWarnings has one for each required_version that only a later minor release meets.
func (c *Config) VersionWarnings() (diags hcl.Diagnostics) {
	if c == nil {
		return nil // it could not be loaded
	}
	for _, module := range c.modulesInOrder() {
		for _, constraint := range module.Module.CoreVersionConstraints {
			if release.Meeting(constraint.Required) == release.Later {
				diags = diags.Append(&hcl.Diagnostic{
					Severity: hcl.DiagWarning,
					Summary:  "Configuration asks for a later Terraform",
					Detail: fmt.Sprintf(`This is Strand %s, which is based on Terraform %s. It accepts what Terraform 1.14 and 1.15 accept, except actions, queries, "const" variables and the "oci" backend. Any use of those is an error.`,
						version.String(), version.Version),
					Subject: constraint.DeclRange.Ptr(),
				})
			}
		}
	}
	return diags
}

func (c *Config) modulesInOrder() []*Config {
	modules := []*Config{c}
	for _, child := range byName(c.Children) {
		modules = append(modules, child.modulesInOrder()...)
	}
	return modules
}
