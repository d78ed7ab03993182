#!/usr/bin/env bash
set -euo pipefail
scratch=$(mktemp)
trap 'rm "$scratch"' EXIT
for program; do
  strip -o "$scratch" "$program"
  libraries=$(readelf --dynamic "$program" | sed -n 's/.*NEEDED.*\[lib\([^._]*\).*/\1/p' | sort -u)
  echo "$(basename "$program"): $(($(stat -c %s "$scratch") / 1000)) kB;" $libraries
done
