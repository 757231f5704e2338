VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X headcount/shared/platform/config.Version=$(VERSION)
# Tests, benchmarks and releases are all compiled in this one way.
GO      := env CGO_ENABLED=0 GOFLAGS='$(strip -trimpath $(GOFLAGS))'
BUILD   := $(GO) go build -ldflags '$(LDFLAGS)'
TOOLS   := $(GO) infra/tools.sh
BIN     ?= bin

.PHONY: help dev build install dist test test-race test-real test-stack test-browser test-examples test-compat
.PHONY: lint tools soak bench bundle openapi sam-invoke sam-start-api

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
	  cp -R README.md docs dist/$$name/; \
	  tar -C dist -czf dist/$$name.tar.gz $$name; \
	  rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

# The rushes come last, because voters who wait keep asking, and do more work on a busy machine. Vetting is left to
# `make lint`.
RUSHES := ./infra/test/e2e/polls ./infra/test/e2e/webhook
SUITES := ./infra/test/e2e/counters $(RUSHES)
except  = $(filter-out $(1:./%=headcount/%),$(shell go list ./...))

test: ## Run every test that needs only Go
	@$(GO) go test -vet=off -p 4 -parallel 8 $(call except,$(RUSHES))
	@$(GO) go test -vet=off -parallel 4 $(RUSHES)

# The race detector makes a request ten times as slow, so the suites run only the tests in which callers meet in one
# process, with smaller crowds.
CONCURRENT := AtOnce|WaitInLine|Traffic|Stampede|ShareACall|Overlapping|RushFills|RushOn|InARush|Concurrent|Fifty|Limited|Hang
# These link the DynamoDB emulator or the bundler, which are slow to build a second time. The command line's tests run
# a binary that is built without the detector anyway. The last two are slow, and have no callers that could meet.
UNRACED := ./infra/headcount ./infra/bundle ./infra/test/contention ./infra/test/simulation ./infra/test/testbed/stores \
  ./infra/test/template ./infra/headcount/internal/userfile
RACE    := $(GO) CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -vet=off

test-race: ## Run the tests again under the race detector
	@$(RACE) -parallel 4 $(call except,$(SUITES) $(UNRACED))
	@$(RACE) -parallel 2 -run '$(CONCURRENT)' $(SUITES)

test-real: ## Run the store and end-to-end tests on DynamoDB Local and Valkey
	@$(TOOLS) dynamodb valkey python -- $(MAKE) --no-print-directory -j2 real-standalone real-cluster

# Side by side, because each test on a cluster waits 2 s for its new node to take writes. The cluster is spared two long
# tests whose calls to Redis the others make as well.
.PHONY: real-standalone real-cluster
REAL := go test -count=1 -vet=off -timeout 20m -parallel 4 -tags real
real-standalone:
	HEADCOUNT_TEST_REDIS=standalone $(REAL) -p 1 ./infra/test/e2e/... ./infra/headcount/doctor
real-cluster:
	HEADCOUNT_TEST_REDIS=cluster infra/tools.sh tls -- $(REAL) -skip 'Backlog|KilledAtAnyWrite' ./infra/test/e2e/counters

test-stack: ## Lint the templates, and run the functions under the Lambda emulator
	@$(TOOLS) python emulator node -- go test -count=1 -tags tools ./infra/test/template

test-browser: ## Test the pages and the embed script in headless Chromium
	@$(TOOLS) chromium -- go test -count=1 -tags browser ./infra/test/browser

test-examples: ## Run the Node and Java examples against `headcount dev`
	@$(TOOLS) jdk node -- go test -count=1 -tags tools ./infra/test/examples

# `make test` checks that docs/openapi.json is current, and holds the rest of version 1.
OPENAPI_1 := infra/test/e2e/testdata/openapi-1
test-compat: ## Check that the API breaks no client of version 1
	@$(TOOLS) oasdiff -- oasdiff breaking --fail-on WARN --err-ignore $(OPENAPI_1)-accepted.txt \
	  $(OPENAPI_1).json docs/openapi.json

lint: ## Run golangci-lint, which includes go vet, and lint, type-check and test the JavaScript
	@$(TOOLS) golangci-lint -- golangci-lint run
	@$(TOOLS) node -- infra/check-js.sh

tools: ## Install what the checks need, as each of them would for itself
	@$(TOOLS) valkey golangci-lint python chromium node jdk oasdiff emulator -- true

FOR ?= 5m
soak: ## Run the fuzz targets, and the property tests with fresh seeds (FOR=5m)
	$(GO) infra/soak.sh $(FOR)

bench: ## Measure against the baselines, and print the tables of docs/performance.md
	$(GO) infra/tools.sh valkey emulator dynamodb -- $(MAKE) --no-print-directory bench-parts

# Only the parts that ask for DynamoDB Local get it.
.PHONY: bench-parts
bench-parts:
	HEADCOUNT_BENCH_DYNAMODB=$(HEADCOUNT_TEST_DYNAMODB) HEADCOUNT_TEST_DYNAMODB= HEADCOUNT_TEST_REDIS=standalone \
	  go test -count=1 -p 1 -timeout 60m -tags bench -v -run '$(or $(ONLY),.)' ./infra/test/bench/...

bundle: ## Build the pages' scripts and styles from their source
	$(GO) go run ./infra/bundle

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

sam-invoke: sam-native ## Send an event to one function with sam local (FUNCTION=visit|flush|vote|admin|notify)
	sam local invoke $(or $(id-$(FUNCTION)),$(error FUNCTION must be visit, flush, vote, admin or notify)) --event "$(CURDIR)/$(EVENT)" $(SAM_LOCAL)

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
lambda-%:
	GOOS=linux GOARCH=$(LAMBDA_ARCH) $(BUILD) -tags lambda.norpc -o "$(ARTIFACTS_DIR)/bootstrap" ./functions/$*
