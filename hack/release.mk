# Releases: the archives, the ways to install, and the promise about the Go API.

.PHONY: dist
dist: $(GORELEASER) ## Build the archives of a release for every platform into dist/release, and publish nothing
	$(GORELEASER) release --snapshot --clean

.PHONY: test-install
test-install: $(GORELEASER) $(ACTIONLINT) ## Check the workflows, and run the command line as a release, the checkout and its last commit install it
	$(ACTIONLINT) .github/workflows/*.yml
	$(GORELEASER) build --snapshot --clean --single-target --output dist/release/ctrlsim
	hack/test-install.sh dist/release/ctrlsim

APIDIFF := $(TOOLS)/bin/apidiff
$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20260410095643-746e56fc9e2f

BASE ?= HEAD
.PHONY: apidiff
apidiff: $(APIDIFF) ## Compare the public Go API with that of the commit BASE; fail on a break
	hack/apidiff.sh $(APIDIFF) $(BASE)
