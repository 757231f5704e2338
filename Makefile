VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X headcount/shared/platform/config.Version=$(VERSION)
# Tests, benchmarks and releases are all compiled in this one way.
GO      := env CGO_ENABLED=0 GOFLAGS='$(strip -trimpath $(GOFLAGS))'
BUILD   := $(GO) go build -ldflags '$(LDFLAGS)'
TOOLS   := $(GO) infra/tools.sh
BIN     ?= bin

.PHONY: help dev build install dist test test-race test-real test-stack test-browser test-clients test-upgrade
.PHONY: test-compat lint tools soak bench bench-dump bundle openapi sam-invoke sam-start-api

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: build ## Run the whole service on loopback (ARGS='--listen 127.0.0.1:3000')
	@exec $(BIN)/headcount dev $(ARGS)

build: ## Build bin/headcount
	$(BUILD) -o $(BIN)/headcount ./infra/headcount

install: ## Install headcount into GOBIN, or ~/go/bin
	$(GO) go install -ldflags '$(LDFLAGS)' ./infra/headcount

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
dist: ## Build release archives in dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  name=headcount-$(VERSION)-$$platform; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/$$name/ ./infra/headcount; \
	  cp -R README.md CHANGELOG.md docs dist/$$name/; \
	  tar -C dist -czf dist/$$name.tar.gz $$name; \
	  rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

test: ## Run every test that needs only Go
	@$(GO) go test ./...

test-race: ## Run the same tests under the race detector
	@$(GO) CGO_ENABLED=1 go test -race -timeout 20m ./...

# The store suite is infra/test/stores, and the packages that keep something in a store. Of the end-to-end tests, the
# build tag leaves in only the rushes and the faults.
TABLE_TESTS := ./shared/task ./shared/poll/outboxtable ./shared/poll/polltable ./shared/counter/countertable \
  ./infra/test/e2e/polls ./infra/test/e2e/webhook ./infra/headcount/doctor
REDIS_TESTS := ./infra/test/stores ./shared/counter/countercache ./infra/test/e2e/counters
REAL        := go test -count=1 -timeout 20m -parallel 4 -tags real

test-real: ## Run the store suite, the rushes and the faults on DynamoDB Local and Valkey
	@$(TOOLS) dynamodb valkey python -- $(MAKE) --no-print-directory -j2 real-standalone real-cluster

# Side by side, because each test on a cluster waits 2 s for its new node to take writes.
.PHONY: real-standalone real-cluster
real-standalone:
	HEADCOUNT_TEST_REDIS=standalone $(REAL) -p 1 $(REDIS_TESTS) $(TABLE_TESTS)
real-cluster:
	HEADCOUNT_TEST_REDIS=cluster infra/tools.sh tls -- $(REAL) -p 1 $(REDIS_TESTS)

test-stack: ## Lint the templates, and run the functions under the Lambda emulator
	@$(TOOLS) python emulator node -- go test -count=1 -tags tools ./infra/test/template

test-browser: ## Test the pages and the embed script in headless Chromium
	@$(TOOLS) chromium node -- go test -count=1 -timeout 20m -tags browser ./infra/test/browser

test-clients: ## Pack the Go, TypeScript and Java clients, and run a sale with each against `headcount dev`
	@$(TOOLS) maven node -- go test -count=1 -tags tools ./infra/test/clients

test-upgrade: ## Upgrade from the last release, with that release still answering
	@$(TOOLS) dynamodb valkey -- go test -count=1 -tags tools ./infra/test/upgrade

# `make test` checks that docs/openapi.json is current.
RELEASED := infra/test/e2e/testdata/openapi-released
test-compat: ## Check that the API breaks no client of the last release
	@$(TOOLS) oasdiff -- oasdiff breaking --fail-on WARN \
	  --err-ignore $(RELEASED)-accepted.txt $(RELEASED).json docs/openapi.json

# The tag "real" leaves most tests out, so the one package that it adds a test to has a run of its own.
# The linter's cache keeps the paths of its findings, so one that another checkout has filled reports false ones.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: ## Run golangci-lint, and lint, type-check and test the pages
	@$(TOOLS) golangci-lint -- sh -c 'golangci-lint run && golangci-lint run --build-tags real ./infra/headcount/doctor \
	  && cd infra/clients/go && golangci-lint run'
	@$(TOOLS) node -- infra/check-js.sh

tools: ## Install what the checks need, as each of them would for itself
	@$(TOOLS) valkey golangci-lint python chromium node maven oasdiff emulator -- true

FOR ?= 5m
soak: ## Run the fuzz targets, and the property tests with fresh seeds (FOR=5m)
	$(GO) infra/soak.sh $(FOR)

bench: ## Print the tables of docs/performance.md (ALL=1 adds the largest runs and the slower locks)
	$(GO) infra/tools.sh valkey emulator dynamodb -- $(MAKE) --no-print-directory bench-parts

# Only the parts that ask for DynamoDB Local get it.
.PHONY: bench-parts
bench-parts:
	HEADCOUNT_BENCH_DYNAMODB=$(HEADCOUNT_TEST_DYNAMODB) HEADCOUNT_TEST_DYNAMODB= HEADCOUNT_TEST_REDIS=standalone \
	  HEADCOUNT_BENCH_ALL=$(ALL) go test -count=1 -p 1 -timeout 120m -tags bench -v -run '$(or $(ONLY),.)' ./infra/test/bench/...

bench-dump: ## Measure dump and restore (ITEMS=100000,1000000)
	@$(TOOLS) dynamodb -- env HEADCOUNT_BENCH_ITEMS=$(ITEMS) \
	  go test -count=1 -timeout 120m -tags bench -v -run TestDumpAndRestoreAtScale ./infra/headcount

bundle: ## Build the pages' scripts and styles from their source
	$(TOOLS) node -- infra/check-js.sh bundle

openapi: ## Write docs/openapi.json from the routes
	$(GO) go test -count=1 -run TestTheOpenAPIDocumentIsCurrent ./infra/test/e2e -args -update

# These run the functions in containers, on the stores of `headcount stores`.
# Docker Desktop knows host.docker.internal; Docker Engine must be told.
FUNCTION  ?= visit
EVENT     ?= functions/$(FUNCTION)/event.json
SAM_DIR   := .aws-sam/local
SAM_LOCAL  = --template $(SAM_DIR)/native.yaml --env-vars "$(CURDIR)/infra/sam-local.json" \
  $(if $(findstring Desktop,$(shell docker info --format '{{.OperatingSystem}}')),,--add-host host.docker.internal:host-gateway)
id-visit := VisitFunction
id-flush := FlushFunction
id-vote  := VoteFunction
id-admin := AdminFunction
id-notify := NotifyFunction
id-wake  := WakeFunction

sam-invoke: sam-native ## Send an event to one function with sam local (FUNCTION=visit|flush|vote|admin|notify|wake)
	sam local invoke $(or $(id-$(FUNCTION)),$(error FUNCTION must be visit, flush, vote, admin, notify or wake)) --event "$(CURDIR)/$(EVENT)" $(SAM_LOCAL)

sam-start-api: sam-native ## Serve the API with sam local, on 127.0.0.1:3000
	sam local start-api --warm-containers lazy $(SAM_LOCAL)

# A build for this machine's processor, kept apart from the one that is deployed.
.PHONY: sam-native
sam-native:
	LAMBDA_ARCH=$$(go env GOHOSTARCH) sam build --build-dir $(SAM_DIR)
	sed "s/- arm64$$/- $$(go env GOHOSTARCH | sed s/amd64/x86_64/)/" $(SAM_DIR)/template.yaml > $(SAM_DIR)/native.yaml

# `sam build` calls these, and says where the binary goes.
LAMBDA_ARCH ?= arm64
build-VisitFunction: lambda-visit
build-FlushFunction: lambda-flush
build-VoteFunction: lambda-vote
build-AdminFunction: lambda-admin
build-NotifyFunction: lambda-notify
build-WakeFunction: lambda-wake
lambda-%:
	GOOS=linux GOARCH=$(LAMBDA_ARCH) $(BUILD) -tags lambda.norpc -o "$(ARTIFACTS_DIR)/bootstrap" ./functions/$*
