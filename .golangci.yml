version: "2"

run:
  build-tags: [servers]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports run one way. Each package of pipeline/ has a row, and imports from no later one.
    depguard:
      rules:
        pure:
          files: ["**/match/**", "**/prune/**", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: match and prune know no store}
            - {pkg: net/http, desc: match and prune do no I/O}
            - {pkg: os$, desc: match and prune do no I/O}
        match:
          files: ["**/match/**", "!$test"]
          list-mode: lax
          allow: [github.com/s3scan/s3scan/match]
          deny: [{pkg: github.com/s3scan/s3scan, desc: match stands alone}]
        prune:
          files: ["**/prune/**", "!$test"]
          list-mode: lax
          allow: [github.com/s3scan/s3scan/prune]
          deny: [{pkg: github.com/s3scan/s3scan, desc: prune stands alone}]
        lister:
          files: ["**/lister/**", "!$test"]
          list-mode: lax
          allow: [github.com/s3scan/s3scan/lister]
          deny: [{pkg: github.com/s3scan/s3scan, desc: lister stands alone}]
        fakes3:
          files: ["**/fakes3/**", "!$test"]
          list-mode: lax
          allow: [github.com/s3scan/s3scan/fakes3]
          deny: [{pkg: github.com/s3scan/s3scan, desc: fakes3 stands alone}]
        pipeline:
          files: ["**/pipeline/**", "!$test"]
          list-mode: lax
          allow: [github.com/s3scan/s3scan/match, github.com/s3scan/s3scan/prune, github.com/s3scan/s3scan/lister, github.com/s3scan/s3scan/pipeline]
          deny: [{pkg: github.com/s3scan/s3scan, desc: "pipeline builds on match, prune and lister alone"}]
        no-other-cloud:
          files: ["**/pipeline/**", "**/lister/*.go", "**/lister/internal/**", "**/lister/s3conn/**", "**/lister/driver/**", "**/lister/local/**", "!$test"]
          deny:
            - {pkg: github.com/s3scan/s3scan/lister/gcs, desc: only a program links a cloud's driver}
            - {pkg: github.com/s3scan/s3scan/lister/azure, desc: only a program links a cloud's driver}
            - {pkg: github.com/Azure, desc: it is for lister/azure}
            - {pkg: golang.org/x/oauth2, desc: it is for lister/gcs}
            - {pkg: cloud.google.com, desc: it is for lister/gcs}
        row-0-records:
          files: ["**/pipeline/internal/record/**", "**/pipeline/internal/blob/**", "**/pipeline/internal/awsconfig/**", "**/pipeline/internal/text/**", "**/pipeline/internal/keypath/**", "**/pipeline/internal/refusal/**", "**/pipeline/internal/monitor/**", "**/pipeline/internal/fanout/**", "**/pipeline/internal/scratch/**", "**/pipeline/browse/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/internal/question
            - pkg: github.com/s3scan/s3scan/pipeline/internal/block
            - pkg: github.com/s3scan/s3scan/pipeline/internal/sorted
            - pkg: github.com/s3scan/s3scan/pipeline/internal/sample
            - pkg: github.com/s3scan/s3scan/pipeline/internal/origin
            - pkg: github.com/s3scan/s3scan/pipeline/internal/review
            - pkg: github.com/s3scan/s3scan/pipeline/internal/datasetfile
            - pkg: github.com/s3scan/s3scan/pipeline/internal/sealed
            - pkg: github.com/s3scan/s3scan/pipeline/internal/flow
            - pkg: github.com/s3scan/s3scan/pipeline$
            - pkg: github.com/s3scan/s3scan/pipeline/checkpoint
            - pkg: github.com/s3scan/s3scan/pipeline/state
            - pkg: github.com/s3scan/s3scan/pipeline/hints
            - pkg: github.com/s3scan/s3scan/pipeline/output
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-1-question:
          files: ["**/pipeline/internal/question/**", "**/pipeline/internal/block/**", "**/pipeline/internal/sorted/**", "**/pipeline/internal/sample/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/internal/origin
            - pkg: github.com/s3scan/s3scan/pipeline/internal/review
            - pkg: github.com/s3scan/s3scan/pipeline/internal/datasetfile
            - pkg: github.com/s3scan/s3scan/pipeline/internal/sealed
            - pkg: github.com/s3scan/s3scan/pipeline/internal/flow
            - pkg: github.com/s3scan/s3scan/pipeline$
            - pkg: github.com/s3scan/s3scan/pipeline/checkpoint
            - pkg: github.com/s3scan/s3scan/pipeline/state
            - pkg: github.com/s3scan/s3scan/pipeline/hints
            - pkg: github.com/s3scan/s3scan/pipeline/output
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-2-origins:
          files: ["**/pipeline/internal/origin/**", "**/pipeline/internal/review/**", "**/pipeline/internal/datasetfile/**", "**/pipeline/internal/sealed/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/internal/flow
            - pkg: github.com/s3scan/s3scan/pipeline$
            - pkg: github.com/s3scan/s3scan/pipeline/checkpoint
            - pkg: github.com/s3scan/s3scan/pipeline/state
            - pkg: github.com/s3scan/s3scan/pipeline/hints
            - pkg: github.com/s3scan/s3scan/pipeline/output
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-3-flow:
          files: ["**/pipeline/internal/flow/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline$
            - pkg: github.com/s3scan/s3scan/pipeline/checkpoint
            - pkg: github.com/s3scan/s3scan/pipeline/state
            - pkg: github.com/s3scan/s3scan/pipeline/hints
            - pkg: github.com/s3scan/s3scan/pipeline/output
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-4-front:
          files: ["**/pipeline/*.go", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/checkpoint
            - pkg: github.com/s3scan/s3scan/pipeline/state
            - pkg: github.com/s3scan/s3scan/pipeline/hints
            - pkg: github.com/s3scan/s3scan/pipeline/output
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-5-steps:
          files: ["**/pipeline/checkpoint/**", "**/pipeline/state/**", "**/pipeline/hints/**", "**/pipeline/output/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/saved
            - pkg: github.com/s3scan/s3scan/pipeline/du
            - pkg: github.com/s3scan/s3scan/pipeline/describe
            - pkg: github.com/s3scan/s3scan/pipeline/job
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
        row-6-results:
          files: ["**/pipeline/saved/**", "**/pipeline/du/**", "**/pipeline/describe/**", "**/pipeline/job/**", "!$test"]
          deny:
            - pkg: github.com/s3scan/s3scan/pipeline/diff
            - pkg: github.com/s3scan/s3scan/pipeline/shard
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/s3scan/s3scan]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
