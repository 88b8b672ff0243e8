#!/usr/bin/env bash
# Prints raysim's cache folder.
set -euo pipefail
if [ -n "${RAYSIM_CACHE:-}" ]; then
  echo "$RAYSIM_CACHE"
elif [ "$(uname)" = Darwin ]; then
  echo "$HOME/Library/Caches/raysim"
else
  echo "${XDG_CACHE_HOME:-$HOME/.cache}/raysim"
fi
