#!/usr/bin/env bash
# Builds and runs this project through WORKSPACE, through MODULE.bazel, and from a copy that fetches
# feedline's last commit by its git URL; or only as named.
#
#   examples/embedding/check.sh [workspace] [module] [git]
set -euo pipefail
example=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$example/../..")
bazel=$root/bazelw
scratch=$(mktemp -d)
trap '$bazel shutdown; rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED through $mode: $1" >&2
  exit 1
}

# Whether a target depends on libpng.
needs_png() {
  $bazel cquery "${flags[@]}" "somepath($1, @feedline//third_party:png)" >"$scratch/path" \
    2>"$scratch/log" || fail "$(<"$scratch/log")"
  [[ -s $scratch/path ]]
}

# Kills the program as soon as it has printed. A record may then come twice, and none is lost.
check_kills() {
  local run=("$program" "$scratch/$mode.killed" "$scratch"/part{0,1,2}) line
  for part in 0 1 2; do seq $((part * 50)) $((part * 50 + 49)) | tr '\n' ';' >"$scratch/part$part"; done
  for _ in {1..100}; do
    exec 3< <(exec "${run[@]}")
    if read -r line <&3; then echo "$line"; fi
    kill -KILL $! 2>/dev/null || true
    cat <&3
    "${run[@]}"
  done >"$scratch/printed"
  uniq "$scratch/printed" | cmp -s - <(seq 0 149) || fail "records were lost or reordered by a kill"
}

enter_copy_with_git_url() {
  # shellcheck source=tools/install.sh
  source "$root/tools/install.sh"
  need_debian_packages <(echo "git /usr/bin/git")
  cp -r "$example" "$scratch/copy"
  cd "$scratch/copy"
  cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "feedline", remote = "file://$root", commit = "$(git -C "$root" rev-parse HEAD)")
END
}

(($# > 0)) || set -- workspace module git
for mode; do
  cd "$example"
  [[ $mode != git ]] || enter_copy_with_git_url
  case $mode in
  workspace | git) flags=(--noenable_bzlmod --define=feedline_precompile=1) ;;
  # With no precompiled header, which would hide an #include that is missing.
  module) flags=(--enable_bzlmod) ;;
  *) fail "expected workspace, module or git" ;;
  esac
  $bazel build "${flags[@]}" --symlink_prefix="$scratch/" //:resume
  program=$(readlink -f "$scratch/bin/resume")

  printf 'one;two;three;' >"$scratch/a"
  printf 'four;' >"$scratch/b"
  printf 'five;' >"$scratch/c"
  for expected in 'ONE TWO' 'THREE FOUR' 'FIVE' ''; do
    found=$("$program" "$scratch/$mode.state" "$scratch"/{a,b,c} | xargs)
    [[ $found == "$expected" ]] || fail "expected '$expected', found '$found'"
  done
  check_kills

  linked=$(readelf --dynamic --symbols --wide "$program")
  [[ $linked != *libpng* && $linked != *png_create_read_struct* ]] || fail "the program links libpng"
  ! needs_png @feedline//:extensions || fail "the core depends on libpng"
  needs_png @feedline//:extras || fail "the search for libpng cannot find it"

  [[ $linked == *libz.so* ]] || fail "the program does not link the system's zlib"
  $bazel build "${flags[@]}" --symlink_prefix="$scratch/" --config=own_zlib //:resume
  [[ $(readelf --dynamic "$program") != *libz.so* ]] || fail "the program ignores our own zlib"
  found=$("$program" "$scratch/$mode.own" "$scratch/b")
  [[ $found == FOUR ]] || fail "with our own zlib, expected 'FOUR', found '$found'"
  $bazel shutdown
  echo "Passed through $mode."
done
