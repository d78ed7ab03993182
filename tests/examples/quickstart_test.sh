#!/usr/bin/env bash
# The quickstart prints each of its ten records twice, shuffled, and the same way on every run.
set -euo pipefail
output=$(TMPDIR=$TEST_TMPDIR "$1")
echo "$output"
ids=$(sed -n 's/^id int64\[4\] {\([0-9 ]*\)}.*/\1/p' <<<"$output" | xargs)
sorted=$(xargs -n1 <<<"$ids" | sort -n | xargs)
[[ $sorted == "0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 9 9" ]]
[[ $ids != *"0 1 2 3 4"* ]]
[[ $output == *"End of input after 20 rows." ]]
[[ $("$1" "$TEST_TMPDIR/kept") == "$output" ]]
[[ -s $TEST_TMPDIR/kept/quickstart.meta ]]
