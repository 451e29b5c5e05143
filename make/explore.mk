# 2,000 runs for each reference system, shared among its scenarios.
EXPLORED := account-crash:500 account-limit-stall:500 burst-creation:500 fedramp-limit:500 \
  host-blip:700 host-flaky-api:500 host-overload:400 host-unresolvable:400 \
  validation-outage:1800 validation-churn:200 \
  double-degradation:1000 health-flaky-api:1000 \
  default-crash:900 default-deleted:400 slow-start:700

.PHONY: explore
explore: build ## Explore each reference system over 2,000 runs, and write any find into dist/
	mkdir -p dist
	for each in $(EXPLORED); do bin/ctrlsim explore $${each%:*} --runs $${each#*:} --out dist/found-$${each%:*}.yaml; done
