# The speed of Systems, as docs/performance.md gives it. Run these on a quiet machine.

speed = KUBEBUILDER_ASSETS=$(ENVTEST) go test -vet=off -tags envtest -run '^$$' -timeout 60m ./test/speed

# The commit to compare with, and where it is built.
BENCH_BASE ?= cd92a93
BENCH_DIST ?= $(CURDIR)/dist/bench-base
# The largest fleet: 2500, 10000, 25000 or 100000 hosts. It runs beside a tenth of that.
BENCH_HOSTS ?= 100000

base-build = $(BENCH_DIST)/$(BENCH_BASE)

.PHONY: bench-systems
bench-systems: bench-base $(ENVTEST) ## Time a burst against envtest and BENCH_BASE, the controller's share, and ten times the load
	CTRLSIM_SPEED_BASE=$(base-build)/speed.test $(speed) -bench 'Peers|Base|Share|Tenfold|Growth/hosts=$(BENCH_HOSTS)$$' -benchtime 1x

# The earlier commit gets today's controller and load, so that only the simulator differs.
.PHONY: bench-base
bench-base:
	rm -rf $(base-build)/source && mkdir -p $(base-build)/source
	git archive $(BENCH_BASE) | tar -x -C $(base-build)/source
	rm -f $(base-build)/source/test/speed/*_test.go
	cp $(addprefix test/speed/,burst_test.go main_test.go widget_test.go) $(base-build)/source/test/speed
	go -C $(base-build)/source test -vet=off -ldflags='-s -w' -c -o $(base-build)/speed.test ./test/speed
	rm -rf $(base-build)/source

.PHONY: bench-peers
bench-peers: $(ENVTEST) ## Time one controller and load on ctrlsim and on envtest
	$(speed) -bench Peers -benchtime 3x

.PHONY: bench-speed
bench-speed: ## Time single runs, idle time and seeds, and weigh 1,000 runs in one process
	$(speed) -bench 'Command|IdleMonth|Seeds' -benchtime 3x
	$(speed) -bench ThousandRuns -benchtime 1x

.PHONY: bench-growth
bench-growth: ## Measure time and memory from 1,000 to 100,000 objects
	$(speed) -bench 'Tenfold|Growth' -benchtime 1x
