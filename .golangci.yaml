version: "2"

linters:
  exclusions:
    rules:
      # These names are deprecated for users, and are how Squall's own packages reach each other.
      - {linters: [staticcheck], text: "SA1019: .* exported only for Squall's own use"}
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
    depguard:
      # Who may import whom. docs/architecture.md gives the reasons.
      rules:
        sim:
          files: ["${base-path}/sim/**"]
          deny:
            - {pkg: github.com/squall/squall/model, desc: sim knows nothing of Juju}
            - {pkg: github.com/squall/squall/faults, desc: sim imports no other folder}
            - {pkg: github.com/squall/squall/properties, desc: sim imports no other folder}
            - {pkg: github.com/squall/squall/suites, desc: sim imports no other folder}
            - {pkg: github.com/squall/squall/fixtures, desc: sim imports no other folder}
        model:
          files: ["${base-path}/model/**"]
          deny:
            - {pkg: github.com/squall/squall/faults, desc: model imports only sim and fixtures}
            - {pkg: github.com/squall/squall/properties, desc: model imports only sim and fixtures}
            - {pkg: github.com/squall/squall/suites, desc: model imports only sim and fixtures}
        faults:
          files: ["${base-path}/faults/**"]
          deny:
            - {pkg: github.com/squall/squall/model, desc: faults imports only sim}
            - {pkg: github.com/squall/squall/properties, desc: faults imports only sim}
            - {pkg: github.com/squall/squall/suites, desc: faults imports only sim}
            - {pkg: github.com/squall/squall/fixtures, desc: faults imports only sim}
        properties:
          files: ["${base-path}/properties/**"]
          deny:
            - {pkg: github.com/squall/squall/model/defects, desc: the search is blind}
            - {pkg: github.com/squall/squall/suites, desc: nothing imports suites}
        shared-properties:
          files: ["${base-path}/properties/**", "!${base-path}/properties/juju/**"]
          deny:
            - {pkg: github.com/squall/squall/model, desc: testing a controller must not link the Juju model}
            - {pkg: github.com/squall/squall/fixtures, desc: only properties/juju imports fixtures}
            - {pkg: github.com/squall/squall/properties/juju, desc: testing a controller must not link the Juju model}
        juju:
          files: ["${base-path}/properties/juju/**"]
          deny:
            - {pkg: github.com/squall/squall/properties$, desc: checking a bundle must not link a controller's manager}
            - {pkg: github.com/squall/squall/properties/internal/hosted, desc: checking a bundle must not link a controller's manager}
        fixtures:
          files: ["${base-path}/fixtures/**"]
          list-mode: lax
          allow: [github.com/squall/squall/fixtures] # Its example imports it.
          deny:
            - {pkg: github.com/squall/squall, desc: fixtures imports no other folder}

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/squall/squall]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
