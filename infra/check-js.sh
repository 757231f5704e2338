#!/usr/bin/env bash
# Usage: infra/check-js.sh [STEP...]
#
# Checks the JavaScript and the TypeScript. With no argument it runs the first four steps.
#
#   eslint    lints source and tests
#   tsc       type-checks the pages' source
#   test      runs the pages' unit tests
#   current   fails unless shared/web/pages/dist is what its source gives
#   bundle    writes shared/web/pages/dist
#   types     writes the API's types for the pages, which tsc does first and an editor needs
#   install   only installs the packages, as every step does first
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
export PATH=$tools/node_modules/.bin:$PATH

step_install() { :; }

step_types() {
  openapi-typescript docs/openapi.json --default-non-nullable=false --output $pages/src/common/openapi.d.ts >/dev/null
}

step_eslint() { eslint --config $pages/eslint.config.cjs --max-warnings 0 $pages infra; }

step_tsc() {
  step_types
  tsc --project $pages
}

# No path in the repository has a space, so the list is split into words.
step_test() (
  cd $pages
  node --import tsx --test --test-reporter=dot $(find src -name '*.test.js')
)

step_current() { go run ./infra/bundle -check console embed vote; }

step_bundle() { go run ./infra/bundle console embed vote; }

[ $# != 0 ] || set -- eslint tsc test current
for step; do "step_$step"; done
