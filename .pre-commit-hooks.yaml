- id: olm-bundle-validate
  name: Validate the OLM bundle
  entry: bundle validate
  args: [bundle]
  language: rust
  files: (^|/)(manifests|metadata)/|(^|/)olm-bundle\.toml$
  pass_filenames: false
