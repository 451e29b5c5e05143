# The benchmarks behind docs/performance.md. Run them on a quiet machine.
speed = go test -run '^$$' -timeout 60m ./test/speed

.PHONY: bench-peers
bench-peers: $(ENVTEST) ## Time one controller and load on ctrlsim and on envtest
	KUBEBUILDER_ASSETS=$(ENVTEST) $(speed) -tags envtest -bench Peers -benchtime 3x

.PHONY: bench-speed
bench-speed: ## Time single runs, idle time and seeds, and weigh 1,000 runs in one process
	$(speed) -bench 'Command|IdleMonth|Seeds' -benchtime 3x
	$(speed) -bench ThousandRuns -benchtime 1x

.PHONY: bench-growth
bench-growth: ## Measure time and memory from 1,000 to 100,000 objects
	$(speed) -bench Growth -benchtime 1x
