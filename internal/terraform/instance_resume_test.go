package terraform

import (
	"strings"
	"testing"
)

func TestResume(t *testing.T) {
	const pair = `
		resource "t" "a" { in = local.rev }
		resource "t" "b" { in = local.rev }
		resource "t" "c" { in = 1 }`
	const stamped = `
		resource "t" "a" { count = 2; pin = timestamp(); provisioner "shell" { command = "a${count.index}" } }
		resource "t" "b" { count = 2; in = t.a[count.index].id }
		output "b" { value = t.b[*].in }`
	// b depends on all of a until the key is known.
	const widely = `
		resource "t" "a" { count = 2 }
		resource "t" "b" { in = t.a[length(t.a[0].id) * 0].id }`
	// The first b is built on a, and its replacement is not.
	const builtOn = `
		resource "t" "a" {}
		resource "t" "b" { pin = t.a.id; lifecycle { create_before_destroy = true } }`
	detached := strings.Replace(builtOn, "t.a.id", "1", 1)
	halfDone := []runStep{{config: pair}, {set: "rev = 2", fail: "~b"}}
	// meanwhile applies another plan, and keeps the first as the one to resume.
	meanwhile := func(step runStep, back string) func(*estate) {
		return func(e *estate) {
			approved := e.approved
			e.play(step, runStep{set: back, planOnly: true})
			e.approved = approved
		}
	}
	stories{
		"a timestamp replaces nothing twice": {
			{config: stamped, fail: "!a1", skipped: "+b[1]:a[1]", stale: "b"},
			{resume: true, did: "-a[1] +a[1] !a1 +b[1]", outputs: map[string]string{"b": "[a[0]#1,a[1]#2]"}},
			{resume: true, did: nothing},
		},
		"nor does -replace": {{config: pair}, {replace: "t.a t.b", fail: "-b"}, {resume: true, did: "-b +b"}, {resume: true, did: nothing}},
		"half a replacement": {
			{config: pair},
			{replace: "t.a", fail: "+a"},
			{resume: true, planned: "+a"},
		},
		"an old object that was deposed": {
			{config: `resource "t" "a" { lifecycle { create_before_destroy = true } }`},
			{replace: "t.a", fail: "-a"},
			{resume: true, planned: "-a(deposed)"},
		},
		"though it was built on what is excluded": {
			{config: builtOn},
			{config: detached, exclude: "t.a", fail: "-b"},
			{resume: true, planned: "-b(deposed)"},
		},
		"or on what failed to plan": {
			{config: builtOn},
			{config: detached, keepGoing: true, failPlan: "?a", failures: "a:a", fail: "-b"},
			{resume: true, failures: "a:a", planned: "-b(deposed)"},
		},
		"a tainted object is no object that an excluded one uses": {
			{config: `resource "t" "a" { count = local.rev; provisioner "shell" { command = "a${count.index}" } }` + "\n" + `resource "t" "b" { depends_on = [t.a] }`},
			{set: "rev = 2"},
			{set: "rev = 3", exclude: "t.b", fail: "!a2"},
			{resume: true, did: "-a[2] +a[2] !a2"},
		},
		"what a wide dependency took is still taken": {
			{config: widely, target: "t.b", fail: "+a[1]", skipped: "+b:a[1]"},
			{resume: true, did: "+a[1] +b"},
		},
		"what a wide dependency excluded stays out": {
			{config: widely + "\n" + `resource "t" "c" {}`, exclude: "t.a[1]", fail: "+c", planned: "+a[0] +c"},
			{resume: true, did: "+c"},
		},
		"the selection is kept": {{config: pair}, {set: "rev = 2", target: "t.a", fail: "~a"}, {resume: true, did: "~a"}},
		"a destroy":             {{config: pair}, {destroy: true, exclude: "t.c", fail: "-b"}, {resume: true, did: "-b"}, {resume: true, did: nothing}},
		"what failed to plan stays out": {
			{config: pair},
			{set: "rev = 2", keepGoing: true, failPlan: "?a", failures: "a:a", fail: "~b"},
			{resume: true, failures: "a:a", failPlan: "?c", planError: "refuses ?c"},
			{resume: true, failures: "a:a", did: "~b", uncalled: "a"},
		},
		"and what was deferred": {
			{config: pair + "\n" + `resource "t" "d" { for_each = toset([t.a.id]) }` + "\n" + `resource "t" "e" { in = t.d }`, deferral: true, deferred: "d[*] e", fail: "+b"},
			{resume: true, deferred: "d[*] e", did: "+b"},
		},
		"a failed postcondition still stops its dependents": {
			{config: `
				resource "t" "a" { lifecycle { postcondition { condition = self.id == "no"; error_message = "Sick." } } }
				resource "t" "b" { in = t.a.id }`, applyError: "Sick.", skipped: "+b:a"},
			{resume: true, planError: "Sick."},
		},
		"an object that has vanished":   append(halfDone[:2:2], runStep{edit: vanish("c#1"), resume: true, planError: "t.c would be created, which the saved plan does not have"}),
		"another apply of what is left": append(halfDone[:2:2], runStep{edit: meanwhile(runStep{set: "rev = 3", target: "t.b"}, "rev = 2"), resume: true, planError: "t.b would be updated from other values than were approved: in"}),
		"another apply of what is done": append(halfDone[:2:2], runStep{edit: meanwhile(runStep{set: "rev = 3", target: "t.a"}, "rev = 2"), resume: true, planError: "t.a would be updated from other values"}),
		"drift that reaches what is left": {
			{config: `resource "t" "a" {}` + "\n" + `resource "t" "b" { in = "${t.a.out}${local.rev}" }`},
			{set: "rev = 2", fail: "~b"},
			{edit: func(e *estate) { e.cloud.drift = map[string]string{"a": "other"} }, resume: true, planError: "t.b would be updated with other values than were approved: in"},
		},
		"drift that reaches nothing": append(halfDone[:2:2], runStep{edit: func(e *estate) { e.cloud.drift = map[string]string{"b": "other"} }, resume: true, did: "~b"}),
		"an object that is not the one to be destroyed": {
			{config: pair},
			{destroy: true, fail: "-b"},
			{edit: meanwhile(runStep{target: "t.b", replace: "t.b"}, "rev = 1"), resume: true, planError: "t.b has changed since it was approved to be destroyed"},
		},
	}.run(t)
}
