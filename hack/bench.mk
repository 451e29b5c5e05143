# The reference controller's gate and exploration, and the simulator's speed.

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

# 2,000 runs for each reference system, shared among its scenarios.
EXPLORED := account-crash:400 account-limit-stall:300 burst-creation:300 fedramp-limit:300 \
  account-closed:150 close-limits:150 creation-refused:150 leader-failover:100 pool-deleted:150 \
  host-absent:300 host-blip:400 host-flaky-api:500 host-overload:400 host-unresolvable:400 \
  provider-registering:200 validation-throttled:200 validation-outage:1400 validation-churn:200 \
  double-degradation:1000 health-flaky-api:1000 \
  default-crash:900 default-deleted:400 slow-start:700

.PHONY: explore
explore: build ## Explore each reference system over 2,000 runs, and write any find into dist/
	mkdir -p dist
	for each in $(EXPLORED); do bin/ctrlsim explore $${each%:*} --runs $${each#*:} --out dist/found-$${each%:*}.yaml; done

# The benchmarks behind docs/performance.md. Run them on a quiet machine.
speed = go test -run '^$$' -timeout 60m ./test/speed

.PHONY: bench-peers
bench-peers: $(ENVTEST) ## Time one controller and load on ctrlsim and on envtest
	KUBEBUILDER_ASSETS=$(ENVTEST) $(speed) -tags envtest -bench Peers -benchtime 3x

.PHONY: bench-speed
bench-speed: ## Time single runs, idle time and seeds, and weigh 1,000 runs in one process
	$(speed) -bench 'Command|IdleMonth|Seeds' -benchtime 3x
	$(speed) -bench ThousandRuns -benchtime 1x

.PHONY: bench-programs
bench-programs: ## Time a program's hour, and a busy program against the same controller as a System
	go test -vet=off -tags patched -timeout 30m -run '^$$' -bench . -benchtime 5x ./internal/lockstep ./test/programs

.PHONY: bench-growth
bench-growth: ## Measure time and memory from 1,000 to 100,000 objects
	$(speed) -bench Growth -benchtime 1x
