# The examples.

# Each example is a module of its own, so ./... does not reach it.

.PHONY: examples
examples: ## Build the cert-manager example into bin/
	go -C examples/cert-manager build -o ../../bin/cert-manager .

.PHONY: test-examples
test-examples: ## Require that the cert-manager example converges and repeats
	go -C examples/cert-manager test -vet=off .

# Kueue's example has no Go. Its first run builds Kueue.

.PHONY: test-kueue
test-kueue: ## Require that the scenarios of Kueue's own binary pass and repeat
	go test -vet=off -count=1 -timeout 60m -tags long ./test/kueue

# The gallery is a module of its own, so ./... does not reach it.

.PHONY: gallery
gallery: ## Build the gallery of reported bugs into bin/
	go -C examples/gallery build -o ../../bin/gallery .

.PHONY: test-gallery
test-gallery: ## Run the gallery's cases, flawed and mended
	go -C examples/gallery test -vet=off ./...
