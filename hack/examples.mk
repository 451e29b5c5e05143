# The examples.

# Each example is a module of its own, so ./... does not reach it. Kueue is only
# ever compiled patched, and cert-manager only plain.
PATCHED_GO := go run ./cmd/ctrlsim go

.PHONY: examples
examples: ## Build the Kueue and cert-manager examples into bin/
	go -C examples/cert-manager build -o ../../bin/cert-manager .
	$(PATCHED_GO) build -C examples/kueue -o ../../bin/kueue .

.PHONY: test-examples
test-examples: ## Require that the Kueue and cert-manager examples converge and repeat
	go -C examples/cert-manager test -vet=off .
	$(PATCHED_GO) test -C examples/kueue -vet=off .

.PHONY: bench-kueue
bench-kueue: ## Time Kueue's published scheduler load of 15,000 Workloads
	$(PATCHED_GO) test -C examples/kueue -vet=off -timeout 2h -run '^$$' -bench SchedulerLoad -benchtime 1x .

# The gallery is a module of its own, so ./... does not reach it.

.PHONY: gallery
gallery: ## Build the gallery of reported bugs into bin/
	go -C examples/gallery build -o ../../bin/gallery .

.PHONY: test-gallery
test-gallery: ## Run the gallery's cases, flawed and mended
	go -C examples/gallery test -vet=off ./...
