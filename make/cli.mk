.PHONY: test-repeat
test-repeat: ## Require the same output 100 times across processes, and wait out a spinning controller
	go test -vet=off -timeout 30m -tags slow -run TestSlowScripts ./cmd/ctrlsim/app
	go test -vet=off -timeout 30m -tags slow -run TestOneSeedGivesOneTrace ./sim
