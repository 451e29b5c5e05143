# The suites that 'make test' leaves out.

# CI runs every suite but those named here.
.PHONY: test-long
test-long: conformance differential explore-quiet test-hooks test-kubebuilder test-kueue test-race test-real-bug test-real-bugs ## Run what takes too long for CI

.PHONY: test-envtest
test-envtest: $(ENVTEST) ## Compare the API server with a real one, and run scenarios on the envtest backend
	KUBEBUILDER_ASSETS=$(ENVTEST) go test -timeout 30m -vet=off -tags envtest \
		$$(grep -rl --include='*_test.go' '^//go:build envtest' sim test | xargs -n1 dirname | sort -u | sed 's|^|./|')

.PHONY: test-repeat
test-repeat: ## Require the same output 100 times across processes, and wait out a spinning controller
	go test -vet=off -timeout 30m -tags slow -run TestSlowScripts ./cmd/ctrlsim/app
	go test -vet=off -timeout 30m -tags slow -run TestOneSeedGivesOneTrace ./sim

# kube-apiserver serves watch lists only on an etcd newer than conda-forge's.
CURRENT_ETCD := $(TOOLS)/etcd/etcd
$(CURRENT_ETCD):
	mkdir -p $(@D)
	cd $(@D) && echo 'module tool' >go.mod && go get go.etcd.io/etcd/server/v3@v3.7.0 && go build -o $@ go.etcd.io/etcd/server/v3

.PHONY: conformance
conformance: $(ENVTEST) $(CURRENT_ETCD) ## Compare 10,000 random requests, every generated object, and watch lists, with a real API server
	KUBEBUILDER_ASSETS=$(ENVTEST) TEST_ASSET_ETCD=$(CURRENT_ETCD) go test -vet=off -count=1 -timeout 60m -tags envtest,slow \
		./sim/internal/cluster/conformance -v -run 'TestRandom|TestWatchList|TestGeneratedObjects' -requests 10000 -mutations 0

.PHONY: test-mutation
test-mutation: ## Break the reference controller in many ways, each of which its scenarios and the gate must catch
	go test -vet=off -count=1 -timeout 30m -tags slow ./test/mutation

# The patched build. Its first use compiles every package again.
PATCHED_RUNS ?= 10
NEXT_GO := go1.27.3
patched-test := go test -vet=off -count=1 -timeout 60m -tags patched

.PHONY: build-patched
build-patched: build ## Build the command line with the patched runtime, into bin/ctrlsim-patched
	bin/ctrlsim go build -o bin/ctrlsim-patched ./cmd/ctrlsim

.PHONY: test-patched
test-patched: ## Test the patched build against the plain one (PATCHED_RUNS=200 for the long loops)
	$(patched-test) ./internal/overlay ./test/patched -runs $(PATCHED_RUNS)

.PHONY: test-programs
test-programs: ## Build real binaries, and run them as programs
	$(patched-test) ./internal/gobuild ./internal/lockstep ./test/programs

.PHONY: test-hooks
test-hooks: ## Check the programs' hooks against the source of each supported controller-runtime, which it downloads
	go test -vet=off -count=1 -timeout 30m -tags long -run HooksFit ./internal/gobuild

.PHONY: test-patched-next
test-patched-next: ## Test the patched runtime on the next Go release, which GOTOOLCHAIN downloads
	GOTOOLCHAIN=$(NEXT_GO) $(patched-test) ./internal/overlay ./internal/lockstep -skip Operator -runs $(PATCHED_RUNS)

.PHONY: test-tutorial
test-tutorial: ## Follow the tutorial and the how-to guides in a copy of examples/guestbook
	go test -vet=off -count=1 -tags slow -timeout 30m -run TestTutorial ./test/docs

.PHONY: test-kubebuilder
test-kubebuilder: $(KUBEBUILDER) ## Go from init to a passing run in a project that the real kubebuilder makes
	PATH="$(dir $(KUBEBUILDER)):$$PATH" go test -vet=off -count=1 -tags long -timeout 60m ./test/kubebuilder

# The HTML report's browser tests, and its picture in the README.
CHROMIUM ?= $(firstword $(shell command -v chromium chromium-browser google-chrome))

.PHONY: chromium
chromium:
ifeq ($(CHROMIUM),)
	@[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo 'Install Chromium, or set CHROMIUM to its path.' >&2; exit 1; }
	apt-get update -qq
	apt-get install -y -qq --no-install-recommends chromium fonts-liberation
endif

.PHONY: test-browser
test-browser: chromium ## Test the HTML report in headless Chromium
	CHROMIUM='$(CHROMIUM)' go test -vet=off -tags browser ./reports/internal/browser

.PHONY: report-picture
report-picture: chromium build ## Draw docs/images/host-overload.png from a fresh report
	dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; \
	bin/ctrlsim run host-overload --report "$$dir/report.html"; \
	mkdir -p docs/images; \
	'$(or $(CHROMIUM),chromium)' --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync --user-data-dir="$$dir/profile" $$([ "$$(id -u)" != 0 ] || echo --no-sandbox) \
		--hide-scrollbars --virtual-time-budget=2000 --window-size=1000,778 --force-device-scale-factor=1.5 \
		--screenshot=docs/images/host-overload.png "file://$$dir/report.html"
