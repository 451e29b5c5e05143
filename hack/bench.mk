# The reference controller's gate, and the simulator's speed.

BASELINE := bench/baseline.json

.PHONY: gate
gate: build ## Fail if the reference controller has regressed against its baseline
	bin/ctrlsim gate --baseline $(BASELINE)

.PHONY: baseline
baseline: build ## Accept the reference controller's present results as its baseline
	bin/ctrlsim gate --baseline $(BASELINE) --update --prune

.PHONY: bench-scenarios
bench-scenarios: ## Run each reference scenario as a Go benchmark
	go test -run '^$$' -bench Scenarios ./test/speed
