#!/usr/bin/env bash
# Usage: hack/test-install.sh RELEASED-BINARY
# Installs ctrlsim in each way that a user might, and runs the binaries away from the checkout.
set -euo pipefail
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/release" "$scratch/empty"

cp "$1" "$scratch/release/ctrlsim"
GOBIN=$scratch/checkout go install -ldflags=-w ./cmd/ctrlsim

# The go command fetches the module with git, which is told that its URL is a local repository.
git init -q --bare -b main "$scratch/origin.git"
git -C "$scratch/origin.git" fetch -q --update-shallow "$PWD" HEAD:refs/heads/main
commit=$(git rev-parse HEAD)
cd "$scratch/empty"
GOBIN=$scratch/git GOPRIVATE=$module GIT_CONFIG_COUNT=1 \
  GIT_CONFIG_KEY_0="url.file://$scratch/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
  go install -ldflags=-w "$module/cmd/ctrlsim@$commit"

for way in release checkout git; do
  "$scratch/$way/ctrlsim" list >"$scratch/$way.out"
  "$scratch/$way/ctrlsim" run host-overload burst-creation default-deleted -o json >>"$scratch/$way.out"
  cmp "$scratch/release.out" "$scratch/$way.out"
  echo "ok: $way"
done
