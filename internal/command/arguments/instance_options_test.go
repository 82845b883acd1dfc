package arguments

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlainAddressesStayWithStock(t *testing.T) {
	args, diags := ParseApply([]string{`-target=a.b["*"]`, "-target=a.*", "-replace=a.c", "-replace=a.d[*]", "-exclude=a.e"})
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	op := args.Operation
	options, diags := op.Instances(op.PlanMode, false)
	s := options.Selection
	got := fmt.Sprint(op.Targets, op.ForceReplace, s.Targets, s.Replace, s.Excludes, len(diags))
	if want := `[a.b["*"]] [a.c] [a.*] [a.d[*]] [a.e] 0`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Remote runs refuse by this list, so an option that it lacks would be ignored.
func TestEachNewOptionIsNamedAsGiven(t *testing.T) {
	for arg, want := range map[string]string{
		"-target=a.b":                           "",
		"-replace=a.b":                          "",
		"-target=a.b[*]":                        "-target with a wildcard",
		"-replace=a.*":                          "-replace with a wildcard",
		"-target-file=" + addressFile(t, "a.b"): "-target-file",
		"-exclude-file=" + addressFile(t, ""):   "-exclude-file",
		"-exclude=a.b":                          "-exclude",
		"-target-dependents":                    "-target-dependents",
		"-target-related":                       "-target-related",
		"-allow-deferral":                       "-allow-deferral",
		"-converge":                             "-converge",
		"-fail-fast":                            "-fail-fast",
		"-max-destroy=0":                        "-max-destroy",
		"-protect=a.b":                          "-protect",
		"-exclude-protected":                    "-exclude-protected",
		"-keep-going":                           "-keep-going",
	} {
		args, diags := ParseApply([]string{"-target=a.z", fmt.Sprint("-destroy=", arg == "-exclude-protected"), arg})
		options, moreDiags := args.Operation.Instances(args.Operation.PlanMode, false)
		if got := strings.Join(options.Given, ","); got != want || len(diags)+len(moreDiags) > 0 {
			t.Errorf("%s: got %q, want %q; %v", arg, got, want, diags.Append(moreDiags).Err())
		}
	}
	args, _ := ParseApply([]string{"-resume", "saved"})
	if options, diags := args.Operation.Instances(args.Operation.PlanMode, true); strings.Join(options.Given, ",") != "-resume" || len(diags) > 0 {
		t.Errorf("-resume: got %q; %v", options.Given, diags.Err())
	}
}

func TestInstanceOptionErrors(t *testing.T) {
	for line, want := range map[string]string{
		"-target=a.b[*":                             `Invalid target "a.b[*"`,
		"-exclude=":                                 `Invalid exclusion ""`,
		"-replace=module.m[*]":                      "Only managed resources",
		"-replace=data.a.*":                         "Only managed resources",
		"-replace=a.* -destroy":                     "only in normal planning mode",
		"-target-file=":                             "could not be read",
		"-exclude-file=" + t.TempDir():              "could not be read",
		"-target-file=" + addressFile(t, "# a.b\n"): "list.txt has no address",
		"-target-dependents":                        "needs -target",
		"-target-related -exclude=a.b":              "needs -target",
		"-target-related -target=a.b -destroy":      "not valid in a destroy",
		"-converge -refresh-only":                   "mutually-exclusive",
		"-converge saved":                           "takes no saved plan",
		"-exclude=a.b saved":                        "Create a new plan with -exclude",
		"-target=a.* saved":                         "Create a new plan with -target",
	} {
		args, diags := ParseApply(strings.Fields(line))
		if !diags.HasErrors() {
			_, diags = args.Operation.Instances(args.Operation.PlanMode, args.PlanPath != "")
		}
		if !diags.HasErrors() || !strings.Contains(diags.Err().Error(), want) {
			t.Errorf("%s: got %v, want %q", line, diags.Err(), want)
		}
	}
}
