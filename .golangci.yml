version: "2"
run:
  timeout: 20m
  build-tags: [envtest, e2e, browser, patched, slow]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: package-comments
        - name: exported
          arguments: [disableStutteringCheck]
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    # Which folder may import which. Any but controller/ may import internal/.
    depguard:
      rules:
        controller:
          list-mode: lax
          files: ["${base-path}/controller/**", "${base-path}/cmd/manager/**"]
          allow: [github.com/ctrlsim/ctrlsim/controller]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the deployed controller links nothing of the simulator}]
        sim:
          list-mode: lax
          files: ["${base-path}/sim/**"]
          allow: [github.com/ctrlsim/ctrlsim/sim, github.com/ctrlsim/ctrlsim/internal]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the simulator knows no particular controller or report}]
        scenarios:
          list-mode: lax
          files: ["${base-path}/scenarios/**"]
          allow: [github.com/ctrlsim/ctrlsim/scenarios, github.com/ctrlsim/ctrlsim/controller, github.com/ctrlsim/ctrlsim/sim]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the reference scenarios use only what a user can}]
        bench:
          list-mode: lax
          files: ["${base-path}/bench/**", "!$test"]
          allow: [github.com/ctrlsim/ctrlsim/bench, github.com/ctrlsim/ctrlsim/sim, github.com/ctrlsim/ctrlsim/internal]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: bench stands on sim alone}]
        reports:
          list-mode: lax
          files: ["${base-path}/reports/**"]
          allow: [github.com/ctrlsim/ctrlsim/reports, github.com/ctrlsim/ctrlsim/bench, github.com/ctrlsim/ctrlsim/sim, github.com/ctrlsim/ctrlsim/internal]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: reports read results and traces}]
        app:
          list-mode: lax
          files: ["${base-path}/cmd/ctrlsim/app/**", "${base-path}/internal/**"]
          deny:
            - {pkg: github.com/ctrlsim/ctrlsim/controller, desc: a user's binary does not link the reference controller}
            - {pkg: github.com/ctrlsim/ctrlsim/scenarios, desc: a user's binary does not link the reference scenarios}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ctrlsim/ctrlsim]
