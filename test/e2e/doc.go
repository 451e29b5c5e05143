// Package e2e deploys the reference controller to a real API server, and runs
// its binary against the AWS and Azure models. Run it with `make test-e2e`.
package e2e
