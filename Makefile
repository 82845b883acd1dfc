# Builds, tests and lints share these, and so share Go's build cache.
export CGO_ENABLED = 0
export GOFLAGS = -trimpath -buildvcs=false
export CHECKPOINT_DISABLE = 1

# The laws take a quarter less time for some more memory.
test lint soak: export GOGC ?= 300

# Where the programs that the tests use are installed.
export TOOLS ?= .tools

LDFLAGS = -X github.com/hashicorp/terraform/version.dev=no

.PHONY: build tree patches demo picture install dist tools test test-patches test-unit test-upstream test-race test-e2e lint soak bench

build: tree
	go -C tree build -ldflags '-s -w $(LDFLAGS)' -o ../bin/terraform .

tree:
	go run ./tools/tree assemble

# make patches [PATCH=name] [FILES='path ...']
patches:
	go run ./tools/tree save -patch '$(PATCH)' $(FILES)

demo: build
	@examples/failed-volume/demo bin/terraform

picture: build tools
	examples/graph/picture bin/terraform '$(TOOLS)/bin/terraform' '$(TOOLS)/bin/dot' >docs/graph.png

# make install [PREFIX=folder] [FORCE=1]
PREFIX ?= /usr/local
install: build
	tools/install-binary bin/terraform "$(DESTDIR)$(PREFIX)" $(if $(filter 1,$(FORCE)),--force)

# make dist [PLATFORMS='darwin_arm64 windows_amd64 ...']
DIST ?= dist
dist: tree
	go run ./tools/dist -ldflags '$(LDFLAGS)' -out "$(DIST)" $(PLATFORMS)

tools:
	tools/install-tools '$(TOOLS)'

test: test-patches test-unit test-e2e test-upstream test-race

test-patches: tree
	go run ./tools/check patches
	go run ./tools/check shadows

test-unit:
	go test ./tools/...

# make test-e2e [RUN=TestScript/version]
test-e2e: build tools
	go test -count=1 -timeout=30m -run '$(RUN)' ./e2e

# make test-upstream [PACKAGES='internal/terraform ...'], and likewise the next two.
test-upstream: tree
	go run ./tools/check suites $(PACKAGES)

test-race: tree
	go run ./tools/check race $(PACKAGES)

lint: tree tools
	go mod tidy -diff
	go vet ./...
	'$(TOOLS)/bin/golangci-lint' run ./...
	go run ./tools/check lint $(PACKAGES)

# make soak [SOAK='-race -times=1 -seed=7000000']; -help lists the flags.
soak: tree
	go run ./tools/check soak $(SOAK)

# make bench [BENCH='-suites=floor -shapes=chain']; -help lists the flags.
bench: build tools
	go run ./tools/bench $(BENCH)
