version: "2"

run:
  timeout: 10m

linters:
  default: standard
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
        executor-and-internal:
          files: ["${base-path}/executor/**", "${base-path}/internal/**", "!$test"]
          deny: [{ pkg: github.com/tatami/tatami }]
        node:
          files: ["${base-path}/node/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/node
          deny: [{ pkg: github.com/tatami/tatami }]
        world:
          files: ["${base-path}/world/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tatami/tatami/internal
            - github.com/tatami/tatami/executor
            - github.com/tatami/tatami/world
          deny: [{ pkg: github.com/tatami/tatami }]
        rpc:
          files: ["${base-path}/rpc/**", "!$test"]
          deny: [{ pkg: github.com/tatami/tatami$ }, { pkg: github.com/tatami/tatami/cmd }]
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
