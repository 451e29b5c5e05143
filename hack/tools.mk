# The programs that other targets need. Each is fetched once, into TOOLS.
TOOLS ?= $(CURDIR)/.tools

MICROMAMBA := $(shell command -v micromamba)
KUBERNETES_VERSION := 1.34

# conda-forge installs the named packages into the folder above bin/.
conda-forge = $(MICROMAMBA) create -y -q -p $(1) -c conda-forge $(2)

ENVTEST := $(or $(KUBEBUILDER_ASSETS),$(TOOLS)/k8s/bin)
$(TOOLS)/k8s/bin:
ifdef MICROMAMBA
	$(call conda-forge,$(@D),kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION) etcd)
else
	mkdir -p $(@D)
	assets=$$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use $(KUBERNETES_VERSION).x --bin-dir $(@D) -p path); ln -s "$$assets" $@
endif

GOLANGCI_LINT := $(TOOLS)/lint/bin/golangci-lint
$(GOLANGCI_LINT):
ifdef MICROMAMBA
	$(call conda-forge,$(TOOLS)/lint,golangci-lint=2.12)
else
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
endif

GORELEASER := $(TOOLS)/goreleaser/bin/goreleaser
$(GORELEASER):
ifdef MICROMAMBA
	$(call conda-forge,$(TOOLS)/goreleaser,goreleaser=2.11)
else
	GOBIN=$(@D) go install github.com/goreleaser/goreleaser/v2@v2.17.0
endif

ACTIONLINT := $(TOOLS)/actionlint/bin/actionlint
$(ACTIONLINT):
ifdef MICROMAMBA
	$(call conda-forge,$(TOOLS)/actionlint,actionlint=1.7)
else
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
endif

.PHONY: actionlint
actionlint: $(ACTIONLINT)

CONTROLLER_GEN := $(TOOLS)/bin/controller-gen
$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0

KUBEBUILDER := $(TOOLS)/bin/kubebuilder
$(KUBEBUILDER):
	GOBIN=$(@D) go install sigs.k8s.io/kubebuilder/v4@v4.16.0
