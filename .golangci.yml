version: "2"
run:
  timeout: 20m
  build-tags: [envtest, e2e, browser, patched, slow, long]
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
    # Which folder may import which: the tables of CONTRIBUTING.md. test/imports
    # holds the same for what is reached through other packages.
    depguard:
      rules:
        controller:
          list-mode: lax
          files: ["${base-path}/controller/**", "${base-path}/cmd/manager/**"]
          allow: [github.com/ctrlsim/ctrlsim/controller]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the deployed controller links nothing of the simulator}]
        scenarios:
          list-mode: lax
          files: ["${base-path}/scenarios/**"]
          allow: [github.com/ctrlsim/ctrlsim/controller, github.com/ctrlsim/ctrlsim/scenarios, github.com/ctrlsim/ctrlsim/sim]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the reference scenarios use only what a user can}]
        command-line:
          list-mode: lax
          files: ["${base-path}/cmd/ctrlsim/app/**", "${base-path}/cmd/ctrlsim/internal/**"]
          deny:
            - {pkg: github.com/ctrlsim/ctrlsim/controller, desc: a user's binary does not link the reference controller}
            - {pkg: github.com/ctrlsim/ctrlsim/scenarios, desc: a user's binary does not link the reference scenarios}
        reports:
          list-mode: lax
          files: ["${base-path}/reports/**"]
          allow:
            - github.com/ctrlsim/ctrlsim/bench
            - github.com/ctrlsim/ctrlsim/internal
            - github.com/ctrlsim/ctrlsim/reports
            - github.com/ctrlsim/ctrlsim/sim
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: reports read results and traces}]
        bench:
          list-mode: lax
          files: ["${base-path}/bench/**"]
          allow: [github.com/ctrlsim/ctrlsim/bench, github.com/ctrlsim/ctrlsim/internal, github.com/ctrlsim/ctrlsim/sim]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: bench stands on sim alone}]
        sim-and-frontend:
          list-mode: lax
          files: ["${base-path}/sim/**", "${base-path}/internal/frontend/**"]
          allow: [github.com/ctrlsim/ctrlsim/internal, github.com/ctrlsim/ctrlsim/sim]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: the simulator knows no particular controller or report}]
        frontend:
          list-mode: lax
          files: ["${base-path}/sim/**", "${base-path}/internal/**", "!${base-path}/sim/simtest/**", "!${base-path}/internal/frontend/**"]
          deny:
            - {pkg: github.com/ctrlsim/ctrlsim/internal/frontend, desc: it lies above sim}
            - {pkg: github.com/ctrlsim/ctrlsim/sim/simtest, desc: it lies above sim}
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/frontend/**"]
          allow: [github.com/ctrlsim/ctrlsim/internal]
          deny: [{pkg: github.com/ctrlsim/ctrlsim, desc: internal/ lies below sim}]
        # Each rule below names a part of the simulator, and leaves out the folders that may
        # import it. So a new folder in sim/internal is a leaf until it is listed.
        sim:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim$, desc: the public API lies above its parts}]
        run:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/run/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/run, desc: only the lines above it may import it}]
        timeline:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,timeline}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/timeline, desc: only the lines above it may import it}]
        judge:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,judge}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/judge, desc: only the lines above it may import it}]
        cluster:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,timeline,judge,cluster}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/cluster, desc: only the lines above it may import it}]
        services:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,timeline,judge,services}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/services, desc: only the lines above it may import it}]
        process:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,timeline,judge,process}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/process, desc: only the lines above it may import it}]
        network:
          list-mode: lax
          files: ["${base-path}/sim/internal/**", "!${base-path}/sim/internal/{run,timeline,judge,cluster,services,process,network}/**", "!$test"]
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/network, desc: only the lines above it may import it}]
        kernel:
          list-mode: lax
          files:
            - "${base-path}/sim/internal/**"
            - "!${base-path}/sim/internal/{run,timeline,judge,cluster,services,process,network,kernel}/**"
            - "!$test"
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/kernel, desc: only the lines above it may import it}]
        scenario:
          list-mode: lax
          files:
            - "${base-path}/sim/internal/**"
            - "!${base-path}/sim/internal/{run,timeline,judge,cluster,services,process,network,kernel,scenario}/**"
            - "!$test"
          deny: [{pkg: github.com/ctrlsim/ctrlsim/sim/internal/scenario, desc: a leaf knows nothing of scenarios}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ctrlsim/ctrlsim]
