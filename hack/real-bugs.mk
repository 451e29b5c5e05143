# Other projects' reported bugs, each on the version that had it and on the one that mended it.
# The first run builds every version. BUG=kueue runs one operator, and BUG=argo-rollouts/3843 one bug.

REAL_BUGS = go test -vet=off -count=1 -v -timeout 4h -tags long ./test/realbugs

.PHONY: real-bugs
real-bugs: ## Run other projects' real bugs, and write their table in docs/gallery.md (BUG=OPERATOR/NUMBER for one)
	$(REAL_BUGS) -run 'TestBugs/$(BUG)' -rewrite

.PHONY: test-real-bugs
test-real-bugs: ## Require that each real bug fails on one version, passes on the other, and repeats
	$(REAL_BUGS) -run 'TestBugs/$(BUG)'

.PHONY: test-real-bug
test-real-bug: ## Do the same for the bugs of the pair of versions that is quickest to build
	$(REAL_BUGS) -run 'TestBugs/argo-rollouts/^(3843|4134|4221)-'
