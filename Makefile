# Builds, tests and lints share these, and so share Go's build cache.
export CGO_ENABLED = 0
export GOFLAGS = -trimpath -buildvcs=false
export CHECKPOINT_DISABLE = 1

LDFLAGS = -X github.com/hashicorp/terraform/version.dev=no

.PHONY: build tree patches

build: tree
	go -C tree build -ldflags '$(LDFLAGS)' -o ../bin/terraform .

tree:
	go run ./tools/tree assemble

# make patches [PATCH=name] [FILES='path ...']
patches:
	go run ./tools/tree save -patch '$(PATCH)' $(FILES)
