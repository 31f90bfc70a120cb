# Building needs only Go. Testing, linting and generating also need Node 20 or later.

GOLANGCI_VERSION := 2.12.2
TOOLS            ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tatami/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI         := $(TOOLS)/bin/golangci-lint
BIOME            := testdata/node_modules/.bin/biome
TSC              := testdata/node_modules/.bin/tsc
NODE_MODULES     := testdata/node_modules/.package-lock.json
BINARY           := bin/tatami$(shell go env GOEXE)
SUITES           ?= $(wildcard testdata/suites/*.test.mjs)
NODE_TEST        := TATAMI_BIN=$(abspath $(BINARY)) node --test --test-concurrency=2 --test-timeout=600000 --test-reporter=spec
PLATFORMS        ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
HAS_TESTS        := {{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}

# The race detector watches all but SQLite's C, whose memory is not Go's, and libraries of arithmetic and compression,
# which it would make several times slower. A package that uses sync.Map must not be listed: the linker may give its
# unwatched copy to all, which shows as races in encoding/json. The tag spares compiling a C library that is not used.
UNWATCHED := modernc.org/sqlite/lib modernc.org/libc $(addprefix github.com/,consensys crate-crypto decred golang/snappy klauspost minio)
RACE      := -race -tags pebblegozstd $(UNWATCHED:%=-gcflags=%/...=-race=false)

# Only the race detector needs cgo. All else is built as the archives are, so that each library is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath

# The linter's cache holds absolute paths, so one that is shared reports on another checkout's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

.PHONY: bench bench-client bench-explorer build check-platforms dist setup test test-go test-clients test-browser test-postgres lint format generate

build:
	go build -o $(BINARY) ./cmd/tatami

# Release archives, in dist/. Needs git, zip and shasum. One platform: make dist PLATFORMS=linux/amd64
dist:
	.ci/dist $(PLATFORMS)

# Checks that the other platforms of make dist compile. Fewer collections save time.
check-platforms:
	GOGC=300 go run ./cmd/internal/platforms $(filter-out $(shell go env GOOS)/$(shell go env GOARCH),$(PLATFORMS))

setup: $(NODE_MODULES)

test: test-go test-clients

# make lint runs go vet. Packages with no tests are left out, as the benchmark alone would compile a whole geth.
# node's take longest, so they start first.
test-go: setup
	CGO_ENABLED=1 go test $(RACE) -vet=off -timeout 30m $$(go list -f '$(HAS_TESTS)' ./node ./...)

# One suite: make test-clients SUITES=testdata/suites/viem.test.mjs
test-clients: setup build
	$(NODE_TEST) $(SUITES)

# Needs chromium on PATH, or CHROMIUM set to a Chrome or Chromium binary.
test-browser: setup build
	$(NODE_TEST) testdata/browser/*.test.mjs

# The index's tests again, on a throw-away PostgreSQL. Needs its server's programs: see .ci/with-postgres.
test-postgres:
	.ci/with-postgres sh -c 'go test -vet=off -tags postgres ./internal/index ./rpc/internal/graphql && go test -vet=off -tags postgres ./cmd/tatami -run OnPostgres'

bench-client: setup build
	TATAMI_BIN=$(abspath $(BINARY)) node testdata/browser/client-bench.mjs

bench-explorer: setup build
	TATAMI_BIN=$(abspath $(BINARY)) node testdata/browser/scale.mjs

# Races anvil and Hardhat's node, in about ten minutes. Some rows: make bench BENCH="-rows send,call"
bench: setup
	@testdata/bench/run $(BENCH)

lint: setup $(GOLANGCI)
	go vet ./...
	$(GOLANGCI) run ./...
	$(BIOME) ci --error-on-warnings
	$(TSC) -p rpc/internal/explorer
	$(TSC) -p rpc/internal/graphql
	$(TSC) -p cmd/internal/project/internal/bindings/client

format: setup $(GOLANGCI)
	$(GOLANGCI) fmt ./...
	$(BIOME) check --write

generate: setup
	go generate ./...

$(NODE_MODULES): testdata/package.json testdata/package-lock.json
	cd testdata && npm ci --no-audit --no-fund

# conda-forge's build saves the minutes that it takes to compile.
$(GOLANGCI):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix $(TOOLS) --channel conda-forge golangci-lint=$(GOLANGCI_VERSION)
else
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
endif
