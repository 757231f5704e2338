#!/usr/bin/env bash
# Usage: infra/check-js.sh [eslint] [tsc] [test] [openapi]
#
# Checks the JavaScript, with every step unless some are named. A source file is checked if it has a "// @ts-check"
# line. Tests and examples are always linted. The pinned packages are installed outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

pages=shared/web/pages
command -v npm >/dev/null || { echo "npm is missing: install Node.js 20 or later" >&2; exit 1; }
tools=${HEADCOUNT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/headcount}/js-$(cksum <$pages/package-lock.json | cut -d' ' -f1)
if [ ! -e "$tools/.done" ]; then
  mkdir -p "$tools"
  cp $pages/package.json $pages/package-lock.json "$tools"
  (cd "$tools" && npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2 && touch .done)
fi
export NODE_PATH=$tools/node_modules PATH=$tools/node_modules/.bin:$PATH

scripts() { find "$@" -name '*.js' -o -name '*.[cm]js'; }
marked() { grep -rlx --include='*.js' --include='*.mjs' '// @ts-check' "$@" || true; }

# No path in the repository has a space, so the lists below are split into words.
step_eslint() {
  eslint --config $pages/eslint.config.cjs --max-warnings 0 \
    $(marked $pages) $(find $pages -name '*.test.js' -o -name '*.cjs') $(scripts infra docs)
}

step_tsc() {
  tsc --project $pages
  local examples
  examples=$(marked docs)
  [ -z "$examples" ] || tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2023 --module nodenext \
    --typeRoots "$NODE_PATH/@types" --types node $examples
}

step_test() { node --test --test-reporter=dot $(find $pages -name '*.test.js'); }

# Makes types from the OpenAPI document, as a user would, and compiles a program that uses them.
step_openapi() (
  scratch=$(mktemp -d)
  trap 'rm -r "$scratch"' EXIT
  openapi-typescript docs/openapi.json --output "$scratch/api.ts" >/dev/null
  cp docs/examples/node/typed.ts "$scratch"
  tsc --noEmit --strict --target es2023 --module nodenext "$scratch/typed.ts"
)

[ $# != 0 ] || set -- eslint tsc test openapi
for step; do "step_$step"; done
