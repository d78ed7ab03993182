#!/bin/sh
# Fails unless the committed reference page is the one that the definitions give.
diff -u "$1" "$2" && exit 0
echo "docs/ops.md is out of date. Refresh it with: ./bazelw run //ops/generator:refresh_reference"
exit 1
