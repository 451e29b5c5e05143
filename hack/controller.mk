# The reference controller: its generated files, its image and its deployment.

# Each package directly under controller/ that has RBAC markers is a system.
SYSTEMS ?= $(sort $(patsubst controller/%/,%,$(dir $(shell grep -l '+kubebuilder:rbac' controller/*/*.go))))

# generate-into writes every generated file under the folder $(1).
define generate-into
$(CONTROLLER_GEN) object crd paths=./controller/api/... output:object:dir=$(1)/api/v1alpha1 output:crd:dir=$(1)/config/crd
for system in $(SYSTEMS); do \
  $(CONTROLLER_GEN) rbac:roleName=ctrlsim-$$system paths=./controller/$$system output:rbac:dir=$(1)/config/rbac/$$system; \
done
endef

.PHONY: generate
generate: $(CONTROLLER_GEN) ## Generate deep copies, CRDs and roles from the controller's source
	$(call generate-into,controller)

.PHONY: verify-generate
verify-generate: $(CONTROLLER_GEN) ## Fail if a generated file is stale
	rm -rf dist/generated && mkdir -p dist/generated && cp -R controller/api controller/config dist/generated
	rm -f dist/generated/api/*/zz_generated.* dist/generated/config/crd/ctrlsim.dev_* dist/generated/config/rbac/*/role.yaml
	$(call generate-into,dist/generated)
	status=0; for folder in api config; do diff -ru controller/$$folder dist/generated/$$folder || status=1; done; \
	  rm -rf dist/generated; \
	  [ $$status = 0 ] || { echo 'Generated files are stale: run make generate.' >&2; exit 1; }

# The image's name and tag, in the archive and in the Deployment.
IMAGE ?= ctrlsim-manager
TAG ?= dev
PLATFORM ?= linux/$(shell go env GOARCH)
KUBECTL ?= $(or $(shell command -v kubectl),$(ENVTEST)/kubectl)

KO ?= $(TOOLS)/ko/bin/ko
$(TOOLS)/ko/bin/ko:
ifdef MICROMAMBA
	$(call conda-forge,$(TOOLS)/ko,ko=0.18)
else
	GOBIN=$(@D) go install github.com/google/ko@v0.18.1
endif

# conda-forge's prometheus has no promtool, and `go install` refuses its module.
PROMTOOL ?= $(or $(shell command -v promtool),$(TOOLS)/prometheus/usr/bin/promtool)
$(TOOLS)/prometheus/usr/bin/promtool:
	rm -rf $(TOOLS)/prometheus && mkdir -p $(TOOLS)/prometheus
	cd $(TOOLS)/prometheus && { apt-get download promtool 2>/dev/null || apt-get download prometheus; } && dpkg -x ./*.deb . && rm ./*.deb || \
	  { echo 'Put promtool, which comes with Prometheus, on the PATH; on Debian, apt-get update may be enough.' >&2; exit 1; }

.PHONY: manager
manager: ## Build the reference controller into bin/
	go build -o bin/manager ./cmd/manager

.PHONY: image
image: $(KO) ## Build the controller's image into dist/manager.tar, with no Docker engine
	mkdir -p dist
	KO_DOCKER_REPO=$(IMAGE) $(if $(BASE_IMAGE),KO_DEFAULTBASEIMAGE=$(BASE_IMAGE)) \
	  $(KO) build ./cmd/manager --bare --tags $(TAG) --platform $(PLATFORM) --sbom none --push=false --tarball dist/manager.tar

$(TOOLS)/k8s/bin/kubectl: | $(TOOLS)/k8s/bin ;

.PHONY: deploy
deploy: $(filter $(TOOLS)/%,$(KUBECTL)) ## Apply the CRDs, RBAC, Deployment and alert rules to the current cluster
	$(KUBECTL) kustomize controller/config | sed 's|image: ctrlsim-manager:dev$$|image: $(IMAGE):$(TAG)|' | \
	  $(KUBECTL) apply --server-side -f -

.PHONY: test-alerts
test-alerts: $(PROMTOOL) ## Check the alert rules and run their tests
	$(PROMTOOL) check rules controller/config/alerts/*.rules.yaml
	$(PROMTOOL) test rules controller/config/alerts/*.test.yaml

.PHONY: test-e2e
test-e2e: $(ENVTEST) ## Deploy to a real API server and run the built manager against it
	KUBEBUILDER_ASSETS=$(ENVTEST) go test -vet=off -count 1 -timeout 30m -tags e2e ./test/e2e
