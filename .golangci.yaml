version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        entry-points:
          files: ["**/internal/api/**", "**/internal/cli/**", "**/internal/compat/**", "**/internal/dashboard/**", "**/internal/httpio/**", "**/internal/worker/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/store
              desc: entry points call the services, never the store
            - pkg: github.com/ringback-dev/ringback/internal/blob
              desc: entry points call the services, never the file store
        services:
          files: ["**/internal/account/**", "**/internal/delivery/**", "**/internal/job/**", "**/internal/retention/**", "**/internal/intake/**", "**/internal/stats/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/httpio
              desc: services know nothing of routes
            - pkg: github.com/ringback-dev/ringback/internal/compat
              desc: only the route adapters know a vendor
            - pkg: database/sql
              desc: SQL lives in the store
        delivery:
          files: ["**/internal/delivery/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/job
              desc: delivery knows nothing of jobs
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow: [github.com/ringback-dev/ringback/internal/problem, github.com/ringback-dev/ringback/internal/fair]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal
              desc: the store only persists, and imports no service
        public:
          files: ["**/client/**", "**/wire/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal
              desc: public packages stand alone
        webhook:
          files: ["**/webhook/**", "!$test"]
          allow: [$gostd]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ringback-dev/ringback]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
