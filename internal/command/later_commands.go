package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/cli"
	"github.com/hashicorp/hcl/v2"

	backendInit "github.com/hashicorp/terraform/internal/backend/init"
	"github.com/hashicorp/terraform/internal/command/arguments"
	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/configs"
)

// This file has the commands do what they do in Terraform 1.15.

// printThrough has all that init prints on standard output go through its view, if that is JSON.
func (m *Meta) printThrough(view views.Init, viewType arguments.ViewType) {
	if viewType == arguments.ViewJSON {
		m.Ui, m.color = loggingUi{m.Ui, view}, false
	}
}

type loggingUi struct {
	cli.Ui
	view views.Init
}

func (ui loggingUi) Output(text string) {
	if text = strings.TrimSpace(text); text != "" {
		ui.view.Log("%s", text)
	}
}

func (ui loggingUi) Info(text string) { ui.Output(text) }
func (ui loggingUi) Warn(text string) { ui.Output(text) }

// asksForJSON serves a command line that could not be parsed to its end.
func asksForJSON(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"-json", "--json", "-json=true", "--json=true"}, arg)
	})
}

// checkBackendType leaves the arguments alone, since they may come from -backend-config.
func checkBackendType(backend *configs.Backend) hcl.Diagnostics {
	// A configuration with the "oci" backend is valid, though Strand cannot run it.
	if backend == nil || backend.Type == "oci" || backendInit.Backend(backend.Type) != nil {
		return nil
	}
	detail := fmt.Sprintf("There is no backend type named %q.", backend.Type)
	if removed, ok := backendInit.RemovedBackends[backend.Type]; ok {
		detail = removed
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Unsupported backend type", Detail: detail, Subject: &backend.TypeRange}}
}

// lockTestsHelp ends the help of "providers lock".
const lockTestsHelp = `
  -test-directory=path   Also lock the providers that the tests in this
                         directory need. The default is "tests".
`
