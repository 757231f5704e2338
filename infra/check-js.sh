#!/usr/bin/env bash
# Usage: infra/check-js.sh [STEP...]
#
# Checks the JavaScript and the TypeScript. With no argument it runs the first five steps.
#
#   eslint    lints source, tests and examples
#   tsc       type-checks source and examples
#   test      runs the pages' unit tests
#   openapi   compiles the example that makes its own types from the OpenAPI document
#   current   fails unless shared/web/pages/dist is what its source gives
#   bundle    writes shared/web/pages/dist
#   types     writes the API's types for the pages, which tsc does first and an editor needs
#   path      prints where the packages are
set -euo pipefail
cd "$(dirname "$0")/.."

# The packages are installed outside the checkout, and linked into it: one of them holds Go source, which
# `go build ./...` would find in a folder and does not find behind a link.
pages=shared/web/pages
command -v npm >/dev/null || { echo "npm is missing: install Node.js 20 or later" >&2; exit 1; }
tools=${HEADCOUNT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/headcount}/js-$(cksum <$pages/package-lock.json | cut -d' ' -f1)
if [ ! -e "$tools/.done" ]; then
  mkdir -p "$tools"
  cp $pages/package.json $pages/package-lock.json "$tools"
  (cd "$tools" && npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2 && touch .done)
fi
ln -sfn "$tools/node_modules" $pages/node_modules
export NODE_PATH=$tools/node_modules PATH=$tools/node_modules/.bin:$PATH

step_path() { echo "$NODE_PATH"; }

step_types() {
  openapi-typescript docs/openapi.json --default-non-nullable=false --output $pages/src/common/openapi.d.ts >/dev/null
}

step_eslint() { eslint --config $pages/eslint.config.cjs --max-warnings 0 $pages infra docs; }

# No path in the repository has a space, so the lists below are split into words.
step_tsc() {
  step_types
  tsc --project $pages
  local examples
  examples=$(grep -rlx --include='*.js' --include='*.mjs' '// @ts-check' docs || true)
  [ -z "$examples" ] || tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2023 --module nodenext \
    --typeRoots "$NODE_PATH/@types" --types node $examples
}

step_test() (
  cd $pages
  node --import tsx --test --test-reporter=dot $(find src -name '*.test.js')
)

step_openapi() (
  scratch=$(mktemp -d)
  trap 'rm -r "$scratch"' EXIT
  openapi-typescript docs/openapi.json --output "$scratch/api.ts" >/dev/null
  cp docs/examples/node/typed.ts "$scratch"
  tsc --noEmit --strict --target es2023 --module nodenext "$scratch/typed.ts"
)

step_current() { go run ./infra/bundle -check; }

step_bundle() { go run ./infra/bundle; }

[ $# != 0 ] || set -- eslint tsc test openapi current
for step; do "step_$step"; done
