DIST_NAME := ctrlsim-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: dist
dist: ## Build an archive of the command line and the docs into dist/
	rm -rf dist/$(DIST_NAME) && mkdir -p dist/$(DIST_NAME)
	go build -ldflags=-w -o dist/$(DIST_NAME)/ ./cmd/ctrlsim
	cp -R README.md CHANGELOG.md docs dist/$(DIST_NAME)
	tar -C dist -czf dist/$(DIST_NAME).tar.gz $(DIST_NAME)
	rm -r dist/$(DIST_NAME)

.PHONY: test-install
test-install: dist ## Install from the checkout, its last commit and the archive, and run each elsewhere
	hack/test-install.sh dist/$(DIST_NAME).tar.gz

APIDIFF := $(TOOLS)/bin/apidiff
$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20260410095643-746e56fc9e2f

BASE ?= HEAD
.PHONY: apidiff
apidiff: $(APIDIFF) ## Compare the public Go API with that of the commit BASE; fail on a break
	hack/apidiff.sh $(APIDIFF) $(BASE)
