#!/usr/bin/env bash
# Prints the path of that version of golangci-lint, having installed it in raysim's cache if need be.
set -euo pipefail
declare -r version=$1
dir="$("$(dirname "$0")/cache-dir.sh")/tools/golangci-lint-$version"
if [ ! -x "$dir/bin/golangci-lint" ]; then
  # conda-forge's build arrives in seconds; compiling takes minutes.
  { command -v micromamba >/dev/null && micromamba create -y -q -p "$dir" -c conda-forge "golangci-lint=$version"; } ||
    GOBIN="$dir/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi >&2
echo "$dir/bin/golangci-lint"
