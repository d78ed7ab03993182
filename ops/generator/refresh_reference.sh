#!/bin/sh
# Copies the generated reference page into the checkout. Run it with `./bazelw run`.
set -eu
cat "$1" >"$BUILD_WORKSPACE_DIRECTORY/docs/ops.md"
