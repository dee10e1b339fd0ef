version: "2"
run:
  allow-serial-runners: true
  build-tags: [bench, soak]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, misspell, nolintlint, revive, unconvert]
  settings:
    gocognit:
      min-complexity: 30
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: faces, then operations, then leaves.
    depguard:
      rules:
        manifest:
          files: ["**/internal/attempt/*.go", "!$test"]
          deny:
            - {pkg: evidence/, desc: the manifest imports nothing of ours}
        leaves:
          files: # whatever is neither a face nor an operation, so that a new package starts as a leaf
            - "**/internal/**"
            - "!**/internal/{cli,mcp,server,web}/**"
            - "!**/internal/{demo,diff,doctor,lane,query,record,referee,remote,report,retention}/**"
            - "!$test"
          deny:
            - {pkg: evidence/internal/demo, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/diff, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/doctor, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/lane, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/query, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/record, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/referee, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/remote, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/report, desc: a leaf must not import an operation}
            - {pkg: evidence/internal/retention, desc: a leaf must not import an operation}
        faces:
          files: ["**/internal/**", "!**/internal/{cli,server,web,mcp}/**", "!$test"]
          deny:
            - {pkg: evidence/internal/cli, desc: only main imports the command line}
            - {pkg: evidence/internal/server, desc: only a face imports a face}
            - {pkg: evidence/internal/web, desc: only a face imports a face}
            - {pkg: evidence/internal/mcp, desc: only a face imports a face}
        testkit:
          files: ["**/{cmd,examples,internal}/**", "!**/{devicetest,jiratest,pagetest,storetest}/**", "!$test"]
          deny:
            - {pkg: evidence/internal/testkit, desc: only tests import the test kit}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [evidence]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
