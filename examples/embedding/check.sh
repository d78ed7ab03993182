#!/usr/bin/env bash
# Builds and runs this project through WORKSPACE and through MODULE.bazel, or only as named.
#
#   examples/embedding/check.sh [workspace] [module]
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"
bazel=../../bazelw
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; $bazel shutdown' EXIT

fail() {
  echo "FAILED through $mode: $1" >&2
  exit 1
}

# Whether a target depends on liblmdb.
needs_lmdb() {
  $bazel cquery "$flag" "somepath($1, @feedline//third_party:lmdb)" >"$scratch/path" \
    2>"$scratch/log" || fail "$(<"$scratch/log")"
  [[ -s $scratch/path ]]
}

(($# > 0)) || set -- workspace module
for mode; do
  case $mode in
  workspace) flag=--noenable_bzlmod ;;
  module) flag=--enable_bzlmod ;;
  *) fail "expected workspace or module" ;;
  esac
  $bazel build "$flag" --symlink_prefix="$scratch/" //:resume
  program=$(readlink -f "$scratch/bin/resume")

  printf 'one;two;three;four;five;' >"$scratch/data"
  for expected in 'ONE TWO' 'THREE FOUR' 'FIVE'; do
    found=$("$program" "$scratch/data" "$scratch/$mode.state" | xargs)
    [[ $found == "$expected" ]] || fail "expected '$expected', found '$found'"
  done

  linked=$(readelf --dynamic --symbols --wide "$program")
  [[ $linked != *liblmdb* && $linked != *mdb_env_open* ]] || fail "the program links LMDB"
  ! needs_lmdb @feedline//client:client_session || fail "ClientSession depends on LMDB"
  needs_lmdb @feedline//kernels:all_kernels || fail "the search for LMDB cannot find it"
  echo "Passed through $mode."
done
