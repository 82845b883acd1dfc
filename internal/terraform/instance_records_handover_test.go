package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/states"
)

// reaches returns a check of all the objects that the records lead to from one.
func reaches(name, want string) func(*estate) {
	return func(e *estate) {
		history := e.state.History()
		var got []string
		for start, o := range history.Objects {
			if objectName(o.Addr, o.Deposed) != name {
				continue
			}
			for addr := range instancedeps.Closure(history.Uses, start) {
				if used, ok := history.Objects[addr]; ok && addr != start {
					got = append(got, objectName(used.Addr, used.Deposed))
				}
			}
		}
		e.expectWords("what "+name+" reaches", got, want)
	}
}

// marked returns a check of the marks in an object's record, given as "a[x]:lost".
func marked(name, want string) func(*estate) {
	words := map[instancedeps.Mark]string{instancedeps.Planned: "planned", instancedeps.Destroyed: "destroyed", instancedeps.Lost: "lost"}
	return func(e *estate) {
		var got []string
		for entry, mark := range e.object(name).Record.Marks() {
			got = append(got, shortAddr(entry.Name)+":"+words[mark])
		}
		e.expectWords("the marks of "+name, got, want)
	}
}

// stateRm is an edit that does what "terraform state rm" does.
func stateRm(addr string) func(*estate) {
	return func(e *estate) {
		defer states.WatchRecords(e.state)()
		e.state.SyncWrapper().ForgetResourceInstanceAll(mustResourceInstanceAddr(addr))
	}
}

// importTwice is an edit that does what "terraform import" does with the id of an
// object that is in the state already.
func importTwice(from, to string) func(*estate) {
	return func(e *estate) {
		old := mustResourceInstanceAddr(from)
		obj := e.state.ResourceInstance(old).Current.DeepCopy()
		obj.Record, obj.Dependencies = nil, nil
		e.state.SyncWrapper().SetResourceInstanceCurrent(mustResourceInstanceAddr(to), obj, e.state.Resource(old.ContainingResource()).ProviderConfig)
	}
}

// importAgain is importTwice, after which the old address is forgotten.
func importAgain(from, to string) func(*estate) {
	return func(e *estate) {
		importTwice(from, to)(e)
		stateRm(from)(e)
	}
}

func TestInstanceHalfDoneReplacement(t *testing.T) {
	config := func(dns string) runStep {
		return runStep{config: `
			resource "t" "pool" { for_each = local.keys }
			resource "t" "disk" { for_each = local.keys; in = t.pool[each.key].id; pin = each.key == "x" ? local.rev : 0 }
			resource "t" "server" { for_each = local.keys; pin = t.disk[each.key].id }
			` + dns}
	}
	const (
		updated   = `resource "t" "dns" { in = t.server["x"].id }`
		unchanged = `resource "t" "dns" { in = t.server["x"].name }`
		whole     = `resource "t" "dns" { depends_on = [t.server] }`
	)
	s := stories{}
	for name, dns := range map[string]string{"an updated dependent": updated, "an unchanged dependent": unchanged} {
		s[name] = []runStep{
			config(dns),
			{set: "rev = 2", fail: "+disk[x]", anySkips: true, check: reaches("dns", "pool[x]")},
			{destroy: true, target: `t.pool["y"]`, planOnly: true, planned: "-pool[y] -disk[y] -server[y]"},
			{destroy: true, target: `t.pool["x"]`, planOnly: true, planned: "-pool[x] -dns"},
			{fail: "+server[x]", anySkips: true, check: reaches("dns", "pool[x] disk[x]")},
			{check: marked("dns", "")},
		}
		s[name+" keeps nothing of a finished one"] = []runStep{
			config(dns), {set: "rev = 2", records: map[string]string{"dns": "server[x]"}, check: marked("dns", "")},
		}
		s[name+" in every snapshot"] = []runStep{config(dns), {set: "rev = 2", serial: true, check: func(e *estate) {
			e.expect("the number of snapshots is enough", fmt.Sprint(len(e.snapshots) >= 4), "true")
			for _, e.state = range e.snapshots {
				want := "pool[x]"
				for _, name := range []string{"disk[x]", "server[x]"} {
					if objectsByName(e.state)[name] != nil {
						want += " " + name
					}
				}
				reaches("dns", want)(e)
			}
		}}}
	}
	s["a dependent of the whole resource"] = []runStep{
		config(whole),
		{set: "rev = 2", fail: "+disk[x]", anySkips: true},
		{destroy: true, target: `t.pool["x"]`, planned: "-pool[x] -dns"},
	}
	s["creating first"] = []runStep{
		{config: keyedA + `
			resource "t" "link" { pin = local.rev; in = t.a["x"].id; lifecycle { create_before_destroy = true } }
			resource "t" "b" { depends_on = [t.link] }`},
		{set: "rev = 2", check: func(e *estate) {
			// Another instance may save the state while link has only a deposed object.
			e.state = e.snapshots[0]
			e.state.SyncWrapper().DeposeResourceInstanceObject(mustResourceInstanceAddr("t.link"))
			e.step(runStep{destroy: true, noRefresh: true, target: `t.a["x"]`, planOnly: true, check: func(e *estate) {
				e.expect("b is destroyed", fmt.Sprint(e.plan.Changes.ResourceInstance(mustResourceInstanceAddr("t.b")) != nil), "true")
			}})
		}},
	}
	s["a whole resource behind the gap outlasts a plan"] = []runStep{
		{config: keyedA + `
			resource "t" "link" { pin = local.rev; in = jsonencode(t.a) }
			resource "t" "b" { in = t.link.in }`},
		{set: "rev = 2", fail: "+link"},
		{destroy: true, target: `t.a["x"]`, planned: "-a[x] -b"},
	}
	s["a deposed dependent gives back too"] = []runStep{
		{config: keyedA + `
			resource "t" "link" { pin = local.rev; in = t.a["x"].id }
			resource "t" "b" { pin = t.link.id; lifecycle { create_before_destroy = true } }`},
		{set: "rev = 2", fail: "-b", anySkips: true, records: map[string]string{"b": "link", "b(deposed)": "link"}},
	}
	s["an update keeps its new record"] = []runStep{
		{config: keyedA + `
			resource "t" "link" { pin = local.rev; in = t.a["x"].id }
			resource "t" "b" { in = local.rev == 1 ? t.link.id : t.a["y"].id }`},
		{set: "rev = 2", planned: "-+link ~b", records: recordOfB("a[y]")},
	}
	s["an update that turns out empty gives back too"] = []runStep{
		{config: keyedA + `
			resource "t" "link" { pin = local.rev; in = t.a["x"].id }
			resource "t" "b" { note = substr(t.link.id, 0, 4) }`},
		{set: "rev = 2", planned: "-+link ~b", did: "-link +link", records: recordOfB("link")},
	}
	s.run(t)
}

func TestInstanceImportedAgain(t *testing.T) {
	// The server has a change pending, so no plan can tell what it uses.
	config := func(disks, disk string) string {
		return `resource "t" "spare" {}` + "\n" + disks + "\n" + `resource "t" "server" { in = [` + disk + `, local.rev] }` + "\n"
	}
	keyed := config(`resource "t" "disk" { name = "disk"; for_each = toset([local.k]) }`, "t.disk[local.k].id")
	renamed := config(`resource "t" "volume" { name = "disk" }`, "t.volume.id")
	const pending = `k = "y"; rev = 2`
	again := importAgain(`t.disk["x"]`, `t.disk["y"]`)
	takesServer := runStep{destroy: true, target: `t.disk["y"]`, planOnly: true, planned: "-disk[y] -server"}
	const importBlock = `import { to = t.volume; id = "disk" }` + "\n"
	const forgetBlock = `removed { from = t.disk; lifecycle { destroy = false } }`
	// The fake cloud gives an imported object an id of its own, so the old one must go.
	forgetDisk := func(e *estate) { stateRm(`t.disk["x"]`)(e); vanish("disk#1")(e) }
	stories{
		"under another key": {
			{config: keyed}, {set: pending, edit: again, refreshOnly: true}, takesServer,
			{destroy: true, target: "t.spare", planOnly: true, planned: "-spare"},
			{destroy: true, exclude: "t.server", planned: "-spare"},
		},
		"an excluded import keeps what it may use": {
			{config: keyed},
			{set: "rev = 2", edit: importTwice("t.server", "t.server"), destroy: true, exclude: "t.server", planOnly: true, planned: "-spare"},
			{replace: `t.disk["x"]`, exclude: "t.server", planned: nothing},
		},
		"once it has a record":  {{config: keyed}, {set: pending, edit: again, target: "t.disk"}, takesServer},
		"after a failed update": {{config: keyed}, {set: pending, edit: again, fail: "~server"}, takesServer},
		"once the old key has another object": {
			{config: keyed},
			{edit: again, config: config(`resource "t" "disk" { name = "disk"; for_each = local.keys }`, `t.disk["y"].id`), set: pending, target: `t.disk["x"]`, did: "+disk"},
			takesServer,
		},
		"out of a whole resource": {
			{config: config(`resource "t" "disk" { name = "disk"; for_each = local.keys }`, "jsonencode(t.disk)")},
			{config: renamed, set: pending, edit: importAgain(`t.disk["x"]`, "t.volume"), destroy: true, target: "t.volume", planOnly: true, planned: "-volume -server"},
		},
		"before the old key is forgotten": {
			{config: keyed},
			{set: pending, edit: importTwice(`t.disk["x"]`, `t.disk["y"]`), target: `t.disk["y"]`, planned: nothing},
			takesServer,
			{edit: stateRm(`t.disk["x"]`), refreshOnly: true},
			takesServer,
		},
		"after the old key has got another object": {
			{config: keyed},
			{edit: forgetDisk, set: "rev = 2", target: "t.disk", did: "+disk"},
			{config: keyed + `resource "t" "volume" { name = "disk" }` + "\n" + importBlock, set: "rev = 2", target: "t.volume"},
			{destroy: true, target: "t.volume", planned: "-volume -server"},
		},
		"under another id, before the plan that forgets it": {
			{config: keyed},
			{config: renamed + forgetBlock, set: pending, target: "t.volume t.disk", planned: "forget:disk[x]", edit: func(e *estate) {
				importTwice(`t.disk["x"]`, "t.volume")(e)
				volume := e.object("volume")
				volume.AttrsJSON, e.cloud.live["disk#0"] = bytes.ReplaceAll(volume.AttrsJSON, []byte("disk#1"), []byte("disk#0")), true
			}},
			{destroy: true, target: "t.volume", planned: "-volume -server"},
		},
		"after a destroy that refreshed it for a provider": {
			{config: strings.Replace(keyed, "[local.k])", `[local.k, "z"])`, 1) + `provider "t" { alias = "p"; host = t.disk[local.k].name }` + "\n" + `resource "t" "c" { provider = t.p }`},
			{set: pending, edit: again, destroy: true, target: `t.c t.disk["z"]`, planned: "-c -disk[z]"},
			takesServer,
		},
		"by an import block": {
			{config: keyed},
			{config: renamed + importBlock, set: pending, edit: forgetDisk, target: "t.volume"},
			{destroy: true, target: "t.volume", planned: "-volume -server"},
		},
		"in the plan that forgets it": {
			{config: keyed},
			{config: renamed + importBlock + forgetBlock, set: pending, target: "t.volume t.disk", planned: "forget:disk[x]"},
			{destroy: true, target: "t.volume", planned: "-volume -server"},
		},
		"an unchanged object forgets the old address": {
			{config: keyed}, {set: `k = "y"`, edit: again, planned: nothing, records: map[string]string{"server": "disk[y]"}},
		},
		"unless a provisioner may have used it": {
			{config: keyedA + `resource "t" "b" { provisioner "shell" { command = t.a[local.k].id } }`},
			{set: `k = "y"; keys = toset(["y", "z"])`, edit: importAgain(`t.a["x"]`, `t.a["z"]`), records: recordOfB("a[x] a[y] a[z]"), check: marked("b", "a[x]:lost")},
		},
		"what vanishes is none of the objects that stock wrote beside it": {
			{config: keyedA + `resource "t" "b" { in = t.a["x"].name }`},
			{edit: func(e *estate) { writtenByStock(e); vanish("a[x]#1")(e) }, records: recordOfB("a[x]")},
		},
	}.run(t)
}

func TestInstanceRecordsOfAbsentInstances(t *testing.T) {
	const disk = `resource "t" "disk" { count = local.n; lifecycle { replace_dependents = all } }` + "\n" + `locals { n = 1 }` + "\n"
	const server = `resource "t" "b" { in = try(t.disk[0].name, "disk[0]") }`
	stories{
		"a create that failed leaves no debt": {
			{config: disk + server, set: "n = 0"},
			{set: "n = 1", fail: "+disk[0]", check: marked("b", "disk[0]:planned")},
			{fail: "+disk[0]", planned: "+disk[0]"},
			{planned: "+disk[0]", check: marked("b", "")},
			{edit: vanish("disk[0]#1"), refreshOnly: true, check: marked("b", "disk[0]:lost")},
			{planned: "+disk[0] -+b"},
		},
		"nor does a key that was removed and is added again": {
			{config: disk + server}, {set: "n = 0", planned: "-disk[0]", records: recordOfB("")}, {set: "n = 1", planned: "+disk[0]"},
		},
		"a vanished member of a whole resource is no new key": {
			{config: disk + `resource "t" "b" { in = t.disk[*].name }`, set: "n = 2"},
			{edit: vanish("disk[1]#1"), refreshOnly: true},
			{planned: "+disk[1] -+b"},
		},
		"what a provisioner read through a link that is forgotten": {
			{config: keyedA + `
				resource "t" "link" { for_each = toset([local.k]); in = each.key == "x" ? jsonencode(t.a) : "" }
				resource "t" "b" { provisioner "shell" { command = t.link[local.k].in } }`},
			{set: `k = "y"`, edit: func(e *estate) { stateRm(`t.link["x"]`)(e); vanish("link[x]#1")(e) }, target: "t.link"},
			{records: recordOfB("a link[x] link[y]")},
		},
		"an unchanged object that is left out takes over from a deleted link": {
			{config: keyedA + `
				resource "t" "link" { in = t.a["x"].id }
				resource "t" "b" { for_each = local.keys; in = t.link.name }`},
			{config: keyedA + `resource "t" "b" { for_each = local.keys; in = "link" }` + "\n" + `resource "t" "c" { in = t.b["y"].id }`,
				target: "t.link t.c", did: "-link +c", records: map[string]string{"b[x]": "a[x] link", "b[y]": ""}},
		},
		"so does a removed object that is destroyed last": {
			{config: keyedA + `
				resource "t" "link" { in = t.a[local.k].id }
				resource "t" "b" { count = 2 - local.rev; in = t.link.in; lifecycle { create_before_destroy = true } }`},
			{set: `k = "y"; rev = 2`, fail: "-b[0]", did: "~link", records: map[string]string{"b[0]": "a[x] link"}},
		},
		"without a refresh, a whole resource stays": {
			{config: keyedA + `resource "t" "b" { depends_on = [t.a] }`},
			{config: keyedA + `resource "t" "b" { depends_on = [t.a["x"]] }`, noRefresh: true, records: recordOfB("a a[x]")},
			{records: recordOfB("a[x]")},
		},
		"what a provisioner read through a link that lets go": {
			{config: keyedA + `
				resource "t" "link" { in = t.a[local.k].id }
				resource "t" "b" { provisioner "shell" { command = t.link.in } }`},
			{set: `k = "y"`, did: "~link", records: recordOfB("a[x] link")},
		},
	}.run(t)
}

// setRecord is an edit that gives an object the record with the given source.
func setRecord(name, source string) func(*estate) {
	return func(e *estate) {
		e.object(name).Record = new(instancedeps.Record)
		e.must(json.Unmarshal([]byte(source), e.object(name).Record))
	}
}

func TestInstanceDamagedCascadeRecords(t *testing.T) {
	start := runStep{config: keyedA + `resource "t" "b" { in = t.a["x"].id; lifecycle { replace_on_change = local.rev; replace_triggered_by = [t.a["x"]] } }`}
	s := stories{}
	for _, field := range []string{`"digest":"SALT:00"`, `"owed":[{"rule":"replace_triggered_by","cause":"?"}]`} {
		s[field] = []runStep{
			start,
			{
				edit: setRecord("b", `{"version":2,"depends_on":{"instances":["t.a[\"x\"]"]},`+field+"}"), warning: "Unreadable record",
				destroy: true, noRefresh: true, target: `t.a["y"]`, planOnly: true, planned: "-a[y]",
			},
			{planned: nothing, warning: "Unreadable record"},
			{set: "rev = 2", planned: "-+b", noWarning: "Unreadable record"},
		}
	}
	s.run(t)
}

func TestInstanceRecordsOfDataSources(t *testing.T) {
	start := runStep{config: `
		module "m" { for_each = local.keys; source = "./m"; key = each.key }
		resource "t" "b" { for_each = local.keys; in = [module.m[each.key].found, local.rev] }
		-- m/main.tf --
		variable "key" {}
		data "t" "d" {}
		data "t" "e" { in = data.t.d.id }
		output "found" { value = data.t.e.id }`,
		records: map[string]string{"b[x]": "m[x].data.d m[x].data.e"},
	}
	destroys := func(target, planned string) runStep {
		return runStep{destroy: true, target: target, planOnly: true, check: func(e *estate) {
			var got []string
			for _, change := range e.plan.Changes.Resources {
				if change.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
					got = append(got, shortAddr(change.Addr.String()))
				}
			}
			e.expectWords("destroyed", got, planned)
		}}
	}
	inFormat1 := func(e *estate) {
		setRecord("b[x]", `{"version":1,"depends_on":{}}`)(e)
		setRecord("b[y]", `{"version":1,"depends_on":{}}`)(e)
	}
	pending := runStep{set: "rev = 2", planOnly: true}
	stories{
		"only the readers go with a module instance": {start, pending, destroys(`module.m["x"]`, "b[x]"), destroys(`module.m["y"].data.t.d`, "b[y]")},
		"only the readers are its dependents":        {start, {set: "rev = 2", target: `module.m["x"]`, dependents: true, planned: "~b[x]"}},
		"format 1 is wide":                           {start, {edit: inFormat1, refreshOnly: true}, pending, destroys(`module.m["x"]`, "b[x] b[y]")},
		"until a plan finds the object unchanged":    {start, {edit: inFormat1}, pending, destroys(`module.m["x"]`, "b[x]")},
		"an unchanged object lets go of one": {
			{config: `data "t" "d" { name = "d"; for_each = local.keys }` + "\n" + `resource "t" "b" { in = data.t.d[local.k].id }`},
			{set: `k = "y"`, planned: nothing, records: recordOfB("data.d[y]")},
		},
		"a targeted destroy is applied with a provider that is configured from a fresh one": {
			{config: `
				data "t" "d" { name = local.k }
				provider "t" { alias = "p"; host = data.t.d.id }
				resource "t" "c" { provider = t.p }`},
			{set: `k = "y"`, destroy: true, target: "t.c", did: "@y -c"},
		},
		"a provider is configured from a fresh one, whatever a destroy excludes": {
			{config: keyedA + `
				data "t" "d" {}
				resource "t" "b" { in = data.t.d.id }
				provider "t" { alias = "p"; host = data.t.d.id }
				resource "t" "c" { provider = t.p }`},
			{destroy: true, exclude: "t.b", check: func(e *estate) {
				e.expect("it was read", fmt.Sprint(strings.Contains(fmt.Sprint(e.planCalls), "<data.d")), "true")
			}},
		},
	}.run(t)
}

// However its readers spell "all instances of the module", each names them in one entry.
func TestInstanceRecordsOfManyModuleInstances(t *testing.T) {
	const node = `
		-- node/main.tf --
		resource "t" "r" { name = "r${count.index}"; count = 2 }
		data "t" "d" { name = "d" }
		output "first" { value = t.r[0].id }
		output "found" { value = data.t.d.id }`
	const nodes = `module "node" { count = 9; source = "./node" }` + "\n"
	s := stories{}
	for body, want := range map[string]string{
		"in = module.node[*].first":  "node.r[0]",
		"in = module.node[*].found":  "node.data.d",
		"depends_on = [module.node]": "node.r node.data.d",
	} {
		s[body] = []runStep{{config: nodes + `resource "t" "b" { ` + body + " }" + node, records: recordOfB(want)}}
	}
	s["within one tenant"] = []runStep{
		{config: `
			module "tenant" { for_each = local.keys; source = "./tenant" }
			-- tenant/main.tf --
			module "node" { count = 9; source = "../node" }
			resource "t" "b" { in = module.node[*].first }` + node,
			records: map[string]string{"tenant[x].b": "tenant[x].node.r[0]"}},
		{destroy: true, target: `module.tenant["x"].module.node[3].t.r[0]`, planOnly: true, planned: "-tenant[x].node[3].r[0] -tenant[x].b"},
		{destroy: true, target: `module.tenant["x"].module.node[3].t.r[1]`, planOnly: true, planned: "-tenant[x].node[3].r[1]"},
	}
	s.run(t)
}
