# How much of the code the tests reach, and whether they notice when it is wrong. Neither is for CI.

COVERAGE := dist/coverage.out

# Every suite counts toward every package. So does a test binary that runs itself again as a
# command, as in the transcripts of the command line, since it inherits GOCOVERDIR. One that
# runs tests again does not count, and neither do the suites of programs, which 'make test' leaves out.
.PHONY: coverage
coverage: $(ENVTEST) ## Run the suites of 'make test', and print the share of each package's statements that they reach
	mkdir -p $(dir $(COVERAGE))
	status=0; KUBEBUILDER_ASSETS=$(ENVTEST) go test -timeout 60m -vet=off -tags envtest $(COVERAGE_FLAGS) \
	  -coverpkg=./... -coverprofile=$(COVERAGE) ./... | awk '{ sub(/\tcoverage: .*/, ""); print; fflush() }' || status=$$?; \
	awk -v module=$$(go list -m)/ -f hack/coverage.awk $(COVERAGE); exit $$status

MUTATED ?= $(addprefix ./sim/internal/,kernel network process judge judge/measure)
MUTANTS ?= 25
MUTANT_SEED ?= 1

.PHONY: mutants
mutants: ## Break the simulator's source in a sample of small ways, and list those that each package's own tests miss
	go run ./test/mutation/source -sample $(MUTANTS) -seed $(MUTANT_SEED) $(MUTATED)
