name: Validate OLM bundles
description: Installs `bundle`, checks that Operator Lifecycle Manager bundles will install, and annotates their lines.
inputs:
  targets:
    description: Bundle directories, catalogs or images, one on each line
    default: bundle
  flags:
    description: More flags for `bundle validate`, such as `--k8s-version 1.34 --strict`
    default: ""
  install-only:
    description: With `true`, nothing is validated, and later steps can run `bundle`
    default: "false"
  sha256:
    description: The checksum of the release's archive for this runner. By default, the one that the release lists
    default: ""
runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        status=0
        "$GITHUB_ACTION_PATH/.github/install-release.sh" \
          "$GITHUB_SERVER_URL/$REPOSITORY/releases/download" "$TAG" "$RUNNER_TEMP/olm-bundle/bin" "$SHA256" || status=$?
        case $status in
          0) ;;
          3)
            cd "$GITHUB_ACTION_PATH"
            hash=$(find Cargo.lock src -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
            echo "source=$hash" >> "$GITHUB_OUTPUT"
            ;;
          *) exit "$status" ;;
        esac
    - id: cache
      if: steps.release.outputs.source
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/olm-bundle
        key: olm-bundle-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.source }}
    - if: steps.release.outputs.source && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/olm-bundle"
    # It is saved at once, since a job that fails saves nothing at its end.
    - if: steps.release.outputs.source && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/olm-bundle
        key: ${{ steps.cache.outputs.cache-primary-key }}
    # Only on request, since it would hide Ruby's Bundler from the later steps.
    - if: inputs.install-only == 'true'
      shell: bash
      run: echo "$RUNNER_TEMP/olm-bundle/bin" >> "$GITHUB_PATH"
    # Inputs pass through the environment, so that they are never read as shell code.
    - if: inputs.install-only != 'true'
      shell: bash
      env:
        TARGETS: ${{ inputs.targets }}
        FLAGS: ${{ inputs.flags }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        targets=()
        while read -r target; do
          if [ -n "$target" ]; then targets+=("$target"); fi
        done <<< "$TARGETS"
        "$RUNNER_TEMP/olm-bundle/bin/bundle" validate --output github "${flags[@]}" -- "${targets[@]}"
