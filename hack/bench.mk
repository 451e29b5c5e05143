# The reference controller's gate, and the simulator's speed.

BASELINE := bench/baseline.json

.PHONY: gate
gate: build ## Fail if the reference controller has regressed against its baseline
	bin/ctrlsim gate --baseline $(BASELINE)

.PHONY: baseline
baseline: build ## Accept the reference controller's present results as its baseline
	bin/ctrlsim gate --baseline $(BASELINE) --update --prune

.PHONY: bench
bench: bench-systems bench-programs bench-kueue bench-cold ## Measure the simulator's speed and memory, each figure with its ratio; use a quiet machine

.PHONY: bench-cold
bench-cold: ## Time 'make run' and a plain 'go run', each from an empty build cache
	go test -vet=off -timeout 60m -run '^$$' -bench . -benchtime 1x ./test/cold

.PHONY: bench-scenarios
bench-scenarios: ## Run each reference scenario as a Go benchmark
	go test -run '^$$' -bench Scenarios ./test/speed
