# The docs' commands that need a long build. test/docs/doc.go says which suite runs which.

docs-long = go test -vet=off -count=1 -timeout 4h -tags long ./test/docs

test-tutorial: $(ACTIONLINT)
test-tutorial: export ACTIONLINT := $(ACTIONLINT)

.PHONY: test-docs-real-bug
test-real-bug: test-docs-real-bug
test-docs-real-bug: ## Run the README's example of a real bug
	$(docs-long) -run TestRealBug

.PHONY: test-docs-long
test-long: test-docs-long
test-docs-long: gallery examples ## Run the docs' commands that build the gallery, cert-manager or Kueue
	$(docs-long) -run TestLong
