# The patched build. Its first use compiles every package again.
PATCHED_RUNS ?= 10
NEXT_GO := go1.27.3

.PHONY: build-patched
build-patched: build ## Build the command line with the patched runtime, into bin/ctrlsim-patched
	bin/ctrlsim go build -o bin/ctrlsim-patched ./cmd/ctrlsim

.PHONY: test-patched
test-patched: ## Test the patched build against the plain one (PATCHED_RUNS=200 for the long loops)
	go test -vet=off -count=1 -timeout 60m -tags patched ./internal/overlay ./test/patched -runs $(PATCHED_RUNS)

.PHONY: test-patched-next
test-patched-next: ## Test the patched runtime on the next Go release, which GOTOOLCHAIN downloads
	GOTOOLCHAIN=$(NEXT_GO) go test -vet=off -count=1 -tags patched ./internal/overlay -runs $(PATCHED_RUNS)
