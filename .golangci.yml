version: "2"

run:
  build-tags: [tools, browser, bench]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
      tab-width: 1
    modernize:
      # The loops that it names build a few lines of text.
      disable: [stringsbuilder]
    depguard:
      # Imports run one way: infra and functions, then app, then migrate, then routes and stores,
      # then the rules, task and web, then platform. A $ ends the name of a single package.
      rules:
        platform-is-at-the-bottom:
          list-mode: lax
          files: ["**/shared/platform/**", "**/shared/task/**", "!$test"]
          allow: [headcount/shared/platform]
          deny:
            - {pkg: headcount/, desc: platform and task know no product}
            - {pkg: github.com/danielgtaylor/huma, desc: platform and task know no routes}
        web-knows-no-product:
          list-mode: lax
          files: ["**/shared/web/**", "!$test"]
          allow: [headcount/shared/platform, headcount/shared/web]
          deny:
            - {pkg: headcount/, desc: web imports neither product}
        definitions-do-no-io:
          list-mode: strict
          files: ["**/shared/poll/*.go", "**/shared/poll/schedule/*.go", "!$test"]
          allow: [$gostd, headcount/shared/platform/fault, headcount/shared/platform/name,
                  headcount/shared/platform/random, headcount/shared/poll/schedule, headcount/shared/poll/seats]
          deny:
            - {pkg: net/http, desc: the rules know nothing of HTTP}
        seats-know-no-ballots:
          files: ["**/shared/poll/seats/*.go", "!$test"]
          deny:
            - {pkg: headcount/shared/poll, desc: "seats know nothing of ballots, codes or lists"}
        rules-know-no-adapter:
          list-mode: strict
          files: ["**/shared/counter/*.go", "**/shared/counter/ledger/*.go", "**/shared/poll/seats/*.go",
                  "**/shared/poll/booking/*.go", "**/shared/poll/lifecycle/*.go", "**/shared/poll/tally/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync, headcount/shared/platform/fault, headcount/shared/platform/name,
                  headcount/shared/platform/random, headcount/shared/platform/recent, headcount/shared/counter$,
                  headcount/shared/poll$, headcount/shared/poll/schedule, headcount/shared/poll/seats,
                  headcount/shared/poll/lifecycle]
          deny:
            - {pkg: net/http, desc: the rules know nothing of HTTP}
        counters-know-no-polls:
          files: ["**/shared/counter/**", "!$test"]
          deny:
            - {pkg: headcount/shared/poll, desc: the two products meet only in app and migrate}
        polls-know-no-counters:
          files: ["**/shared/poll/**", "!$test"]
          deny:
            - {pkg: headcount/shared/counter, desc: the two products meet only in app and migrate}
            - {pkg: github.com/redis, desc: polls work without Redis}
        stores-know-no-routes:
          files: ["**/shared/*/*cache/*.go", "**/shared/*/*table/*.go", "**/shared/migrate/**", "!$test"]
          deny:
            - {pkg: headcount/shared/web, desc: stores are below the routes}
            - {pkg: headcount/shared/app, desc: app wires the rest and never the reverse}
            - {pkg: github.com/danielgtaylor/huma, desc: stores are below the routes}
        routes-know-no-store:
          files: ["**/shared/*/*api/*.go", "**/shared/web/*.go", "**/shared/web/auth/*.go", "**/shared/web/pages/*.go",
                  "**/shared/web/apikey/*.go", "**/shared/web/apikey/keyapi/*.go", "!$test"]
          deny:
            - {pkg: headcount/shared/platform/dynamo, desc: routes reach the stores through the rules}
            - {pkg: github.com/aws, desc: routes reach the stores through the rules}
            - {pkg: github.com/redis, desc: routes reach the stores through the rules}
        products-know-no-wiring:
          files: ["**/shared/counter/**", "**/shared/poll/**", "!$test"]
          deny:
            - {pkg: headcount/shared/app, desc: app wires the rest and never the reverse}
            - {pkg: headcount/shared/migrate, desc: only migrate knows old formats}
        chance-comes-from-the-host:
          files: ["**/shared/**", "!**/shared/platform/random/**", "!$test"]
          deny:
            - {pkg: math/rand, desc: "take a random.Source, so that a seed repeats a failure"}
        no-emulator-in-a-lambda:
          files: ["**/shared/**", "**/functions/**", "!$test"]
          deny:
            - {pkg: headcount/infra, desc: infra imports the service and never the reverse}
            - {pkg: github.com/sivchari/kumo, desc: no emulator reaches a Lambda binary}
            - {pkg: github.com/alicebob/miniredis, desc: no emulator reaches a Lambda binary}
            - {pkg: github.com/prometheus, desc: only serve has a metrics listener}
        the-client-knows-no-server:
          list-mode: lax
          files: ["**/infra/clients/go/**", "!$test"]
          allow: [headcount/client]
          deny:
            - {pkg: headcount/, desc: the client is a module that others install}
        no-test-code-in-the-product:
          files: ["**/infra/headcount/**", "!$test"]
          deny:
            - {pkg: headcount/infra/test, desc: infra/test is only there to test the rest}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Each of its methods is one request, which the name says.
      - {linters: [revive], path: infra/test/booth, text: 'should have comment'}
      # A struct tag cannot be split.
      - {linters: [lll], source: '`\w+:".*"`$'}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [headcount]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
