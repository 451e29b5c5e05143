# How the go command compiles for 'make run', 'make install', the tests and the
# linter. They use the same flags, so they share their packages in Go's build cache.

# The compiler writes no debug information, and collects its own garbage less often.
lean := -dwarf=false -d=gcstart=256

# These packages are generated code, or code that a run hardly calls, and they
# are half of all that is compiled. They are compiled without inlining. All else
# keeps it, since ctrlsim reads stacks and must be tested as its users build it.
bulky := k8s.io/api k8s.io/kubernetes $(addprefix k8s.io/client-go/,applyconfigurations informers kubernetes listers) \
  github.com/aws github.com/Azure github.com/google/gnostic-models go.opentelemetry.io gonum.org google.golang.org/grpc

QUICK_FLAGS := '-gcflags=all=$(lean)' $(foreach path,$(bulky),'-gcflags=$(path)/...=$(lean) -l')
OWN_FLAGS := $(shell go env GOFLAGS)

run install test lint gate verify-generate: export GOFLAGS = $(QUICK_FLAGS) $(OWN_FLAGS)
test-%: export GOFLAGS = $(QUICK_FLAGS) $(OWN_FLAGS)
run install test lint gate verify-generate: export CGO_ENABLED = 0
test-%: export CGO_ENABLED = 0

.PHONY: go-env
go-env: ## Print the exports that let your own go commands share the tests' build cache
	@echo "export CGO_ENABLED=0 GOFLAGS=\"$(QUICK_FLAGS)\""
