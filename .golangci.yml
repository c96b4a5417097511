version: "2"
run:
  build-tags: [long]
  allow-parallel-runners: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [bodyclose, copyloopvar, errorlint, misspell, nolintlint, unconvert, wastedassign]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
