.PHONY: test-tutorial
test-tutorial: ## Follow the tutorial in a new module, from init to the gate
	go test -vet=off -tags slow -timeout 30m ./cmd/ctrlsim/internal/scaffold
