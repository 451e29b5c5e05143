# The real control plane. The first run of any of these builds it.

control-plane = go test -vet=off -count=1 -tags patched ./test/controlplane

.PHONY: test-control-plane
test-control-plane: ## Run Kubernetes' own controllers as programs, and compare the actors with them on a few scenarios
	$(control-plane) -timeout 60m

SCENARIOS ?= 1000
.PHONY: differential
differential: ## Compare the actors with the real control plane on SCENARIOS generated scenarios
	$(control-plane) -timeout 3h -run Agree -scenarios $(SCENARIOS)

.PHONY: bench-control-plane
bench-control-plane: ## Time ten quiet minutes of the real control plane
	$(control-plane) -timeout 60m -run '^$$' -bench . -benchtime 10x
