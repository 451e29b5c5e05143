SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-18s %s\n", $$1, $$2}'

include make/tools.mk
include $(filter-out make/tools.mk,$(wildcard make/*.mk))

.PHONY: build
build: ## Build the command line into bin/
	go build -o bin/ctrlsim ./cmd/ctrlsim

.PHONY: test
test: $(ENVTEST) ## Run the tests, with the comparison against a real API server
	KUBEBUILDER_ASSETS=$(ENVTEST) go test -timeout 30m -tags envtest ./...

.PHONY: lint
lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet
	$(GOLANGCI_LINT) run ./...
	go vet ./...
