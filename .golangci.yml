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
      # Imports run one way: infra and functions, then app, then routes and stores,
      # then the rules and web, then platform.
      rules:
        platform-knows-no-product:
          files: ["**/shared/platform/**", "!$test"]
          deny:
            - {pkg: headcount/shared/counter, desc: platform is below everything else}
            - {pkg: headcount/shared/poll, desc: platform is below everything else}
            - {pkg: headcount/shared/web, desc: platform is below everything else}
            - {pkg: github.com/danielgtaylor/huma, desc: platform is below everything else}
        rules-know-no-adapter:
          list-mode: strict
          files: ["**/shared/counter/*.go", "**/shared/poll/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync, headcount/shared/platform/fault, headcount/shared/platform/name]
          deny:
            - {pkg: net/http, desc: the rules know nothing of HTTP}
        counters-know-no-polls:
          files: ["**/shared/counter/**", "!$test"]
          deny:
            - {pkg: headcount/shared/poll, desc: the two products meet only in app}
        polls-know-no-counters:
          files: ["**/shared/poll/**", "!$test"]
          deny:
            - {pkg: headcount/shared/counter, desc: the two products meet only in app}
            - {pkg: github.com/redis, desc: polls work without Redis}
        stores-know-no-routes:
          files: ["**/shared/*/*cache/*.go", "**/shared/counter/*table/*.go", "**/shared/poll/*table/*.go", "!$test"]
          deny:
            - {pkg: headcount/shared/web, desc: stores are below the routes}
            - {pkg: github.com/danielgtaylor/huma, desc: stores are below the routes}
        routes-know-no-store:
          files: ["**/shared/*/*api/*.go", "**/shared/web/*.go", "**/shared/web/auth/*.go", "**/shared/web/pages/*.go",
                  "**/shared/web/apikey/*.go", "**/shared/web/apikey/keyapi/*.go", "!$test"]
          deny:
            - {pkg: headcount/shared/platform/dynamo, desc: routes reach the stores through the rules}
            - {pkg: github.com/aws, desc: routes reach the stores through the rules}
            - {pkg: github.com/redis, desc: routes reach the stores through the rules}
        only-app-wires:
          files: ["**/shared/counter/**", "**/shared/poll/**", "**/shared/web/**", "**/shared/platform/**", "!$test"]
          deny:
            - {pkg: headcount/shared/app, desc: app wires the rest and never the reverse}
        no-emulator-in-a-lambda:
          files: ["**/shared/app/**", "**/shared/counter/**", "**/shared/poll/**", "**/shared/web/**", "**/shared/platform/**", "**/functions/**", "!$test"]
          deny:
            - {pkg: headcount/infra, desc: infra imports the service and never the reverse}
            - {pkg: github.com/sivchari/kumo, desc: no emulator reaches a Lambda binary}
            - {pkg: github.com/alicebob/miniredis, desc: no emulator reaches a Lambda binary}
            - {pkg: github.com/prometheus, desc: only serve has a metrics listener}
        no-test-code-in-the-product:
          files: ["**/infra/headcount/**", "**/infra/clients/go/**", "!$test"]
          deny:
            - {pkg: headcount/infra/test, desc: infra/test is only there to test the rest}
  exclusions:
    presets: [std-error-handling]
    rules:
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
