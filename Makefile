SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-18s %s\n", $$1, $$2}'

include hack/tools.mk
include $(filter-out hack/tools.mk,$(wildcard hack/*.mk))

.PHONY: run
run: ## Run every embedded scenario, or those that ARGS names
	@go run ./cmd/ctrlsim run $(ARGS)

.PHONY: install
install: ## Put the command line into GOBIN
	go install ./cmd/ctrlsim

.PHONY: build
build: ## Build the command line into bin/
	go build -o bin/ctrlsim ./cmd/ctrlsim

.PHONY: test
test: ## Run the tests that need nothing but Go
	go test -timeout 30m -vet=off ./...

.PHONY: test-race
test-race: ## Run the engine's tests, and the reference controller's, under the race detector
	CGO_ENABLED=1 go test -timeout 30m -race -vet=off ./sim ./sim/simtest ./sim/internal/kernel ./controller/...

# The linter's cache holds absolute paths, so one that checkouts share reports on another's files.
.PHONY: lint
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/dist/lint-cache
lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet, in every module
	status=0; for module in . $(sort $(dir $(wildcard examples/*/*.go))) examples/guestbook; do \
	  (cd $$module && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./... && go vet ./...) || status=1; \
	done; exit $$status
