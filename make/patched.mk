# The patched build. Its first use compiles every package again.
PATCHED_RUNS ?= 10
NEXT_GO := go1.27.3
# Programs are built without cgo, and other patched builds share their packages only if they are too.
patched-test := CGO_ENABLED=0 go test -vet=off -count=1 -timeout 60m -tags patched

.PHONY: build-patched
build-patched: build ## Build the command line with the patched runtime, into bin/ctrlsim-patched
	bin/ctrlsim go build -o bin/ctrlsim-patched ./cmd/ctrlsim

.PHONY: test-patched
test-patched: ## Test the patched build against the plain one (PATCHED_RUNS=200 for the long loops)
	$(patched-test) ./internal/overlay ./internal/lockstep ./test/patched -runs $(PATCHED_RUNS)
	$(patched-test) ./internal/gobuild

.PHONY: test-patched-next
test-patched-next: ## Test the patched runtime on the next Go release, which GOTOOLCHAIN downloads
	GOTOOLCHAIN=$(NEXT_GO) $(patched-test) ./internal/overlay ./internal/lockstep -skip Operator -runs $(PATCHED_RUNS)

.PHONY: test-hooks
test-hooks: ## Check the hooks against the source of each supported controller-runtime, which it downloads
	go test -vet=off -count=1 -timeout 30m -tags long -run HooksFit ./internal/gobuild
