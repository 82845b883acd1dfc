package command

import "github.com/hashicorp/terraform/internal/instancedeps"

// checkDependencyMode is called by every command that may plan.
func checkDependencyMode() error { return instancedeps.CheckEnv() }

// selectionHelp ends the help of refresh. Stock's part of the help describes -target.
const selectionHelp = selectionIntro + selectionOptions

const selectionIntro = `

Options for choosing instances:

  Targets and exclusions follow the dependencies between single instances. In
  an address, [*] stands for any key, and * in a name for any run of characters:
      -target='module.app[*].aws_route53_*.*'
`

// targetOption is for apply and destroy, where stock's help lacks it.
const targetOption = `
  -target=address     Take only this, and the instances that it depends on. In
                      a destroy, take this and the instances that depend on it.
`

const selectionOptions = `
  -exclude=address    Leave out this, and the instances that depend on it. In a
                      destroy, keep this and the instances that it depends on.
                      Exclusion wins over -target. Use either option more than
                      once to give more than one address.

  -target-file=path   Like -target and -exclude, with one address on each line
  -exclude-file=path  of the file. A line that starts with # is a comment.

  -target-dependents  Also take everything that depends on the targets, and
                      what that needs.

  -target-related     Also take what attaches to the targets' dependencies
                      though nothing refers to it, such as gateways and routes.
                      Not valid in a destroy.

  -allow-deferral     Leave for a later run whatever hangs on a count, for_each
                      or provider configuration that is not yet known. The exit
                      code is then 3, with -detailed-exitcode too.

  -keep-going         Leave out what fails to refresh or plan, as -exclude
                      would, and go on with the rest. The exit code stays 1.

  Set TF_DEPENDENCIES=resource to track dependencies between whole resources
  instead of instances.`

// planHelp ends the help of plan.
const planHelp = guardHelp + selectionHelp

const guardHelp = `

Options that guard against destroying too much:

  -max-destroy=n      Refuse a plan that deletes or replaces more than n
                      instances. Under -converge all rounds count together.

  -protect=address    Refuse a plan that deletes or replaces a match, even if
  -protect-file=path  its block is gone from the configuration.

  -exclude-protected  In a destroy, keep each instance with prevent_destroy or
                      a -protect match, and what it depends on.`

// applyHelp ends the help of apply and destroy.
const applyHelp = `

Options for incomplete runs:

  -converge           Plan and apply in rounds until nothing is deferred, under
                      one state lock. Asks before each round, unless
                      -auto-approve is given. Exits with 0 when done, 1 after a
                      failure, and 3 when a round resolves no deferral.

  -fail-fast          Start nothing new after the first failure. By default,
                      only what depends on a failed instance is skipped.

  -resume             Apply what remains of a saved plan after a failure or an
                      interrupt. Refuses if anything else would change.` + guardHelp + selectionIntro + targetOption + selectionOptions

const importHelp = `

  -allow-deferral         Evaluate only what the imported instance needs, so
                          that an unknown count, for_each or provider
                          configuration elsewhere does not stop the import.`

const testHelp = `

  -allow-deferral       Let each run defer what hangs on an unknown count,
                        for_each or provider configuration. A later run takes
                        it up.`
