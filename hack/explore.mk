# The search for failures, on controllers that should have none.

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
	for each in $(EXPLORED); do bin/ctrlsim explore $${each%:*} --runs $${each#*:} --out dist/found-$${each%:*}.yaml || exit; done

# 1,000 runs in all, on scenarios whose runs are short. Each is SCENARIO:VARIANT:RUNS.
QUIET_REFERENCE := default-crash:default:70 default-deleted:default:60 slow-start:default:60 \
  account-crash:default:50 host-flaky-api:default:110 validation-outage:long-outage:90 double-degradation:default:90
QUIET_GALLERY := stale-cache-surplus:default:60 crash-between-writes:default:70 finalizer-vs-namespace:default:70 \
  two-owners:default:50 status-defeats-backoff:default:40 slow-recovery:default:40 blocked-worker:default:40 \
  missing-verb:default:45 two-budgets:default:45 hot-loop-at-scale:default:10

quiet = for each in $(2); do IFS=: read -r name variant runs <<< "$$each"; \
  $(1) explore $$name --variant $$variant --runs $$runs --out dist/found-$$name.yaml $(EXPLORE_FLAGS) || exit; done

.PHONY: explore-quiet
explore-quiet: build gallery ## Fail if 1,000 explored runs of the reference controller and the mended gallery raise an alarm
	mkdir -p dist
	$(call quiet,bin/ctrlsim,$(QUIET_REFERENCE))
	$(call quiet,bin/gallery,$(QUIET_GALLERY))

.PHONY: test-explore-programs
test-programs: test-explore-programs
test-explore-programs: ## Find flaws in real binaries, with no check written
	$(patched-test) ./test/explore -run InAProgram
