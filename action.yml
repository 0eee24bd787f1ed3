name: Validate OLM bundles
description: Checks that Operator Lifecycle Manager bundles will install, and annotates their lines.
inputs:
  targets:
    description: Bundle directories, catalogs or images, one on each line
    default: bundle
  flags:
    description: More flags for `bundle validate`, such as `--k8s-version 1.34 --strict`
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.lock src -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/olm-bundle
        key: olm-bundle-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --no-default-features --features cli --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/olm-bundle"
    # Inputs pass through the environment, so that they are never read as shell code.
    - shell: bash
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
