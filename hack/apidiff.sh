#!/usr/bin/env bash
# Usage: hack/apidiff.sh APIDIFF COMMIT
# Lists what changed in the public Go API since COMMIT, and fails if something broke.
set -euo pipefail
apidiff=$1 base=$2 module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/base"
git archive "$base" | tar -x -C "$scratch/base"
(cd "$scratch/base" && "$apidiff" -m -w "$scratch/old" "$module")
"$apidiff" -m -w "$scratch/new" "$module"
"$apidiff" -m "$scratch/old" "$scratch/new" 2> >(grep -v '^Ignoring internal package' >&2) | tee "$scratch/report"
if grep -q '^Incompatible changes' "$scratch/report"; then
  echo "The public API is not compatible with $base." >&2
  exit 1
fi
echo "The public API is compatible with $base."
