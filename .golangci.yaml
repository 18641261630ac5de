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
          files: ["**/internal/api/**", "**/internal/cli/**", "**/internal/dashboard/**", "**/internal/worker/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/store
              desc: entry points call the services, never the store
            - pkg: github.com/ringback-dev/ringback/internal/blob
              desc: entry points call the services, never the file store
        services:
          files:
            - "**/internal/account/**"
            - "**/internal/delivery/**"
            - "**/internal/endpoint/**"
            - "**/internal/event/**"
            - "**/internal/job/**"
            - "**/internal/retention/**"
            - "**/internal/sender/**"
            - "**/internal/stats/**"
            - "!$test"
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/api
              desc: services know nothing of routes or vendors
            - pkg: database/sql
              desc: SQL lives in the store
            - pkg: github.com/ringback-dev/ringback/internal/store/
              desc: services see rows, not the databases below them
        webhooks:
          files: ["**/internal/delivery/**", "**/internal/endpoint/**", "**/internal/event/**", "**/internal/sender/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/job
              desc: events and their delivery know nothing of jobs
        event:
          files: ["**/internal/event/**", "!$test"]
          list-mode: lax
          allow: [github.com/ringback-dev/ringback/internal/delivery/lane]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/delivery
              desc: an event is handed to the lanes; recording and the log come after it
        scheduler:
          files: ["**/internal/delivery/lane/**", "!$test"]
          deny:
            - pkg: net/http
              desc: the scheduler knows no HTTP
            - pkg: github.com/ringback-dev/ringback/internal/egress
              desc: the scheduler knows no HTTP
            - pkg: github.com/ringback-dev/ringback/internal/sender/webhook
              desc: the scheduler sends through sender.Destination
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/ringback-dev/ringback/internal/cluster
            - github.com/ringback-dev/ringback/internal/store
            - github.com/ringback-dev/ringback/internal/support
          deny:
            - pkg: github.com/ringback-dev/ringback/internal
              desc: the store only persists, and imports no service
        below-the-store:
          files: ["**/internal/store/{driver,migrations,postgres,sqlite,writer}/**", "**/internal/cluster/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/store$
              desc: these know nothing of rows
        rows:
          files: ["**/internal/store/*.go", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: a database's library stays in its own package
            - pkg: modernc.org/sqlite
              desc: a database's library stays in its own package
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          allow: [github.com/ringback-dev/ringback/internal/support]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal
              desc: the store and the services stand on it
        testkit:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal/testkit
              desc: it is for tests and the benchmark
        public:
          files: ["**/client/**", "**/wire/**", "!$test"]
          deny:
            - pkg: github.com/ringback-dev/ringback/internal
              desc: public packages stand alone
        webhook:
          files: ["**/webhook/**", "!**/internal/**", "!$test"]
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
