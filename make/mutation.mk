.PHONY: test-mutation
test-mutation: ## Break the reference controller in many ways, each of which its scenarios and the gate must catch
	go test -vet=off -count=1 -timeout 30m -tags slow ./test/mutation
