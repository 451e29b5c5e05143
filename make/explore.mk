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
