#!/usr/bin/env bash
# Usage: infra/soak.sh DURATION, such as 90s, 10m or 2h
#
# Fuzzes every Go fuzz target for a quarter of the time in all, and runs the property tests with fresh seeds for the
# rest. It stops at the first failure, and says how to repeat it. A run that has begun is finished, so the time is a
# lower bound.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ ${1:-} =~ ^([1-9][0-9]*)([smh]?)$ ]] || { echo "the time must look like 90s, 10m or 2h" >&2; exit 2; }
case ${BASH_REMATCH[2]} in h) unit=3600 ;; m) unit=60 ;; *) unit=1 ;; esac
seconds=$((BASH_REMATCH[1] * unit))

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HEADCOUNT_TEST_FAULT_TALLY=$scratch/faults
: >"$HEADCOUNT_TEST_FAULT_TALLY"

# A test file that needs a build tag needs tools, and is left out. No path in the repository has a space.
files_with() { grep -rl --include='*_test.go' "$1" functions infra shared | xargs grep -L '^//go:build [a-z]' | sort; }
names() { sed -n "s/^func \($1[A-Za-z0-9_]*\)([tf] \*testing\.[TF]).*/\1/p" "${@:2}"; }
fail() {
  cat "$scratch/log"
  echo "FAILED. To repeat it: $1" >&2
  exit 1
}

targets=()
for file in $(files_with '^func Fuzz'); do
  for name in $(names Fuzz "$file"); do targets+=("./$(dirname "$file") $name"); done
done
for target in "${targets[@]}"; do
  read -r package name <<<"$target"
  echo "fuzzing $name in $package"
  go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "$((seconds / 4 / ${#targets[@]} + 1))s" \
    -fuzzminimizetime 5s >"$scratch/log" 2>&1 || fail "go test $package -run $name"
done

packages=() patterns=()
for package in $(files_with 'rapid\.Check(' | xargs -n1 dirname | sort -u); do
  go test -c -o "$scratch/${#packages[@]}.test" "./$package"
  packages+=("./$package")
  patterns+=("^($(names Test $(grep -l 'rapid\.Check(' "$package"/*_test.go) | paste -sd'|' -))\$")
done
rounds=0 end=$((SECONDS + seconds * 3 / 4))
while ((rounds == 0 || SECONDS < end)); do
  seed=$(od -An -N4 -tu4 /dev/urandom | tr -d ' ')
  echo "seed $seed"
  for i in "${!packages[@]}"; do
    (cd "${packages[i]}" && HEADCOUNT_TEST_SEED=$seed "$scratch/$i.test" -test.run "${patterns[i]}" -test.timeout 20m \
      -rapid.seed "$seed" -rapid.nofailfile) >"$scratch/log" 2>&1 ||
      fail "HEADCOUNT_TEST_SEED=$seed go test ${packages[i]} -run '${patterns[i]}' -rapid.seed $seed"
  done
  rounds=$((rounds + 1))
done
faults=$(awk '{ n += $1 } END { print n + 0 }' "$HEADCOUNT_TEST_FAULT_TALLY")
echo "passed in $SECONDS s: ${#targets[@]} fuzz targets, $rounds seeds in each of ${#packages[@]} packages," \
  "$faults faulted operations"
