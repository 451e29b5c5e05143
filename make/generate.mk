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
