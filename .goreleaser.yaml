# The archives of a release. 'make dist' builds them, and pushing a tag vX.Y.Z
# publishes them (.github/workflows/release.yml).
version: 2
project_name: ctrlsim
dist: dist/release

builds:
  - main: ./cmd/ctrlsim
    env: [CGO_ENABLED=0]
    # The go command records the tag, which 'ctrlsim version' prints.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin]
    goarch: [amd64, arm64]

archives:
  - name_template: "ctrlsim-{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    files: [README.md, CHANGELOG.md, CONTRIBUTING.md, docs]

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written by hand, so a release is a draft until its notes are pasted in.
changelog:
  disable: true

release:
  draft: true
  github: {owner: ctrlsim, name: ctrlsim}
