version: 2
project_name: evidence

before:
  hooks:
    - make release-files

builds:
  - main: ./cmd/evidence
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X evidence/internal/cli.Version={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README.md
      - docs
      - {src: bin/release/THIRD_PARTY_LICENSES, strip_parent: true}
      - {src: "bin/release/completions/*", dst: completions, strip_parent: true}
      - {src: "bin/release/man/*", dst: man, strip_parent: true}

nfpms:
  - formats: [deb]
    maintainer: The evidence authors
    description: Keeps proof of every browser and mobile test attempt, green or red.
    license: MIT
    section: devel
    recommends: [nodejs, npm, chromium, git]
    suggests: [ffmpeg, adb]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/evidence/copyright}
      - {src: bin/release/THIRD_PARTY_LICENSES, dst: /usr/share/doc/evidence/THIRD_PARTY_LICENSES}
      - {src: README.md, dst: /usr/share/doc/evidence/README.md}
      - {src: docs, dst: /usr/share/doc/evidence/docs, type: tree}
      - {src: "bin/release/man/*", dst: /usr/share/man/man1/}
      - {src: bin/release/completions/evidence.bash, dst: /usr/share/bash-completion/completions/evidence}
      - {src: bin/release/completions/evidence.zsh, dst: /usr/share/zsh/vendor-completions/_evidence}
      - {src: bin/release/completions/evidence.fish, dst: /usr/share/fish/vendor_completions.d/evidence.fish}

changelog:
  disable: true
release:
  disable: true
