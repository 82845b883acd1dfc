package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLaterFileMayChangeOnlyInAProviderBlock(t *testing.T) {
	for config, mayChange := range map[string]bool{
		`provider "t" { tag = file("TOKEN") }`:                                           true,
		`provider "t" { tag = templatefile("TOKEN", {}) }`:                               true,
		`locals { token = file("TOKEN") }` + "\n" + `provider "t" { tag = local.token }`: false,
	} {
		token := filepath.Join(t.TempDir(), "token")
		e := newEstate(t, true)
		e.must(os.WriteFile(token, []byte("first"), 0o600))
		e.play(runStep{config: twoOfA + strings.ReplaceAll(config, "TOKEN", filepath.ToSlash(token)), planOnly: true})
		e.must(os.WriteFile(token, []byte("second"), 0o600))
		if _, diags := e.context(runStep{}).Apply(e.approved, e.config, nil); diags.HasErrors() == mayChange {
			t.Errorf("%s: the apply says: %v", config, diags.Err())
		}
	}
}

func TestLaterLanguageWidensNothing(t *testing.T) {
	stories{"typed and deprecated outputs, and convert": {{
		config: twoOfA + `
			module "m" { source = "./m"; ids = t.a[*].id }
			resource "t" "b" { count = 2; in = module.m.all[count.index].id }
			resource "t" "c" { in = t.a[module.m.last].id }
			resource "t" "d" { count = 2; in = convert(t.a[*].id, list(string))[count.index] }
			-- m/main.tf --
			variable "ids" { deprecated = "Old." }
			output "all" { type = list(object({ id = string, port = optional(number, 80) })); value = [for id in var.ids : { id = id }] }
			output "last" { type = number; value = "1"; deprecated = "Old." }`,
		needs: map[string]string{"b[0]": "a[0]", "b[1]": "a[1]", "c": "a[1]", "d[0]": "a[0]"},
		fail:  "+a[0]", did: "+a[1] +b[1] +c +d[1]", skipped: "+b[0]:a[0] +d[0]:a[0]",
	}}}.run(t)
}
