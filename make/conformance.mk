# kube-apiserver serves watch lists only on an etcd newer than conda-forge's.
CURRENT_ETCD := $(TOOLS)/etcd/etcd
$(CURRENT_ETCD):
	mkdir -p $(@D)
	cd $(@D) && echo 'module tool' >go.mod && go get go.etcd.io/etcd/server/v3@v3.7.0 && go build -o $@ go.etcd.io/etcd/server/v3

.PHONY: conformance
conformance: $(ENVTEST) $(CURRENT_ETCD) ## Compare 10,000 random requests, and watch lists, with a real API server
	KUBEBUILDER_ASSETS=$(ENVTEST) TEST_ASSET_ETCD=$(CURRENT_ETCD) go test -vet=off -count=1 -timeout 60m -tags envtest,slow \
		./sim/internal/cluster/conformance -v -run 'TestRandom|TestWatchList' -requests 10000
