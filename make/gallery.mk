# The gallery is a module of its own, so ./... does not reach it.

.PHONY: gallery
gallery: ## Build the gallery of reported bugs into bin/
	go -C examples/gallery build -o ../../bin/gallery .

.PHONY: test-gallery
test-gallery: ## Run the gallery's cases, flawed and mended
	go -C examples/gallery test -vet=off ./...
