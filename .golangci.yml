version: "2"

run:
  timeout: 10m

linters:
  default: standard
  disable:
    - govet # make lint runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Imports go one way: see docs/architecture.md. Tests may start a whole devnet.
    depguard:
      rules:
        shared:
          files: ["${base-path}/internal/**", "!${base-path}/internal/world/**", "!${base-path}/internal/index/**", "!${base-path}/internal/artifacts/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/input
            - github.com/tatami/tatami/internal/limit
          deny: [{ pkg: github.com/tatami/tatami }]
        executor:
          files: ["${base-path}/executor/**", "!$test"]
          deny: [{ pkg: github.com/tatami/tatami }]
        node:
          files: ["${base-path}/node/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/budget
            - github.com/tatami/tatami/internal/input
            - github.com/tatami/tatami/internal/jsonfile
            - github.com/tatami/tatami/internal/limit
            - github.com/tatami/tatami/internal/remote
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/node
          deny: [{ pkg: github.com/tatami/tatami }]
        node-parts:
          files: ["${base-path}/node/*/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/input
            - github.com/tatami/tatami/internal/jsonfile
            - github.com/tatami/tatami/internal/remote
            - github.com/tatami/tatami/node/internal
          deny: [{ pkg: github.com/tatami/tatami }]
        types:
          files: ["${base-path}/world/abitype/**", "${base-path}/world/schema/**", "${base-path}/world/solidity/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/input
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/world/abitype
          deny: [{ pkg: github.com/tatami/tatami }]
        twins:
          files: ["${base-path}/internal/world/**", "!${base-path}/internal/world/example/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/internal/world
            - github.com/tatami/tatami/world/abitype
            - github.com/tatami/tatami/world/schema
            - github.com/tatami/tatami/world/solidity
          deny: [{ pkg: github.com/tatami/tatami }]
        world:
          files: ["${base-path}/world/**", "${base-path}/internal/world/example/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/input
            - github.com/tatami/tatami/internal/remote
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/internal/world
            - github.com/tatami/tatami/world
          deny: [{ pkg: github.com/tatami/tatami }]
        index:
          files: ["${base-path}/internal/index/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/limit
            - github.com/tatami/tatami/internal/remote
            - github.com/tatami/tatami/internal/world
            - github.com/tatami/tatami/world
            - github.com/tatami/tatami/internal/index
          deny: [{ pkg: github.com/tatami/tatami }]
        artifacts:
          files: ["${base-path}/internal/artifacts/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal/artifacts
            - github.com/tatami/tatami/node
            - github.com/tatami/tatami/world/abitype
          deny: [{ pkg: github.com/tatami/tatami }]
        rpc:
          files: ["${base-path}/rpc/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/node
            - github.com/tatami/tatami/world
            - github.com/tatami/tatami/rpc/internal
          deny: [{ pkg: github.com/tatami/tatami }]
        root:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/node
            - github.com/tatami/tatami/world
            - github.com/tatami/tatami/rpc
          deny: [{ pkg: github.com/tatami/tatami }]
        commands-parts:
          files: ["${base-path}/cmd/internal/**", "!${base-path}/cmd/internal/*cmd/**", "!$test"]
          deny:
            - pkg: github.com/tatami/tatami$
            - pkg: github.com/tatami/tatami/cmd/internal/nodecmd
            - pkg: github.com/tatami/tatami/cmd/internal/worldcmd
            - pkg: github.com/tatami/tatami/cmd/internal/projectcmd
        commands:
          files: ["${base-path}/cmd/internal/**", "${base-path}/cmd/bench/**", "!$test"]
          deny:
            - pkg: github.com/tatami/tatami/cmd/command
            - pkg: github.com/tatami/tatami/cmd/internal/worldcmd
            - pkg: github.com/tatami/tatami/cmd/internal/projectcmd
        sql:
          files: ["$all", "!${base-path}/internal/index/indexdb/**", "!${base-path}/internal/index/indextest/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: all SQL is in internal/index/indexdb }
            - { pkg: github.com/jackc/pgx, desc: all SQL is in internal/index/indexdb }
            - { pkg: modernc.org/sqlite, desc: all SQL is in internal/index/indexdb }
        debug-routes:
          files: ["$all"]
          deny:
            - { pkg: net/http/pprof, desc: it adds routes to the default mux of every program that embeds Tatami }
            - { pkg: github.com/ethereum/go-ethereum/graphql, desc: it links net/http/pprof }
    errcheck:
      exclude-functions:
        # Text for a terminal: there is nowhere left to report a failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    paths:
      - node_modules
    rules:
      # Only the public API is a promise that needs a comment on every name.
      - path: (^|/)internal/
        linters: [revive]
        text: "^exported:"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/tatami/tatami
  exclusions:
    generated: strict
    paths:
      - node_modules

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
