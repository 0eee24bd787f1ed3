- id: olm-bundle-validate
  name: Validate the OLM bundle
  entry: bundle validate
  args: [bundle]
  language: rust
  # Without a version, pre-commit takes the system's cargo, however old that is.
  language_version: "1.95.0"
  files: (^|/)(manifests|metadata)/|(^|/)olm-bundle\.toml$
  pass_filenames: false
