name: native-sidecars check
description: Finds Jobs that a helper container would keep from completing, and marks the lines in the pull request.
branding:
  icon: check-circle
  color: blue
inputs:
  paths:
    description: Files, folders or globs, one a line.
    default: .
  against:
    description: A path or git revision. Sidecars that were undone since then are errors.
    default: ""
  mode:
    description: The namespace's mode (convert, convert-pods, enforce, warn or off).
    default: enforce
  watcher-finishes:
    description: Whether the cluster has watcher.finish, so that what the watcher will finish is no error.
    default: "false"
  config:
    description: Config files that add up, one a line, in place of the nearest .native-sidecars.yaml.
    default: ""
  strict:
    description: Whether warnings fail the step too.
    default: "false"
  keep-going:
    description: Whether what cannot be read or rendered is only a warning.
    default: "false"
  verbose:
    description: Whether to list each file that was skipped, in place of a count.
    default: "false"
  render:
    description: Whether to run helm on each chart and kustomize on each kustomization. They must be on the PATH.
    default: "false"
  values:
    description: With render, values files for the charts, one a line.
    default: ""
  set:
    description: With render, values for the charts as KEY=VALUE, one a line.
    default: ""
runs:
  using: composite
  steps:
    - name: Build native-sidecars
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --no-audit --no-fund
    - name: Check
      shell: bash
      # Inputs come in as variables, so that none is ever read as shell code.
      env:
        PATHS: ${{ inputs.paths }}
        AGAINST: ${{ inputs.against }}
        MODE: ${{ inputs.mode }}
        WATCHER_FINISHES: ${{ inputs.watcher-finishes }}
        CONFIG: ${{ inputs.config }}
        STRICT: ${{ inputs.strict }}
        KEEP_GOING: ${{ inputs.keep-going }}
        VERBOSE: ${{ inputs.verbose }}
        RENDER: ${{ inputs.render }}
        VALUES: ${{ inputs.values }}
        SET: ${{ inputs.set }}
      run: |
        args=(--format github --mode "$MODE")
        if [[ -n $AGAINST ]]; then args+=(--against "$AGAINST"); fi
        if [[ $WATCHER_FINISHES == true ]]; then args+=(--watcher-finishes); fi
        if [[ $STRICT == true ]]; then args+=(--strict); fi
        if [[ $KEEP_GOING == true ]]; then args+=(--keep-going); fi
        if [[ $VERBOSE == true ]]; then args+=(--verbose); fi
        if [[ $RENDER == true ]]; then args+=(--render); fi
        add_lines() {
          while read -r line; do
            if [[ -n $line ]]; then args+=("$1$line"); fi
          done <<< "$2"
        }
        add_lines --config= "$CONFIG"
        add_lines --values= "$VALUES"
        add_lines --set= "$SET"
        args+=(--)
        add_lines "" "${PATHS:-.}"
        node "$GITHUB_ACTION_PATH/dist/cli/main.js" check "${args[@]}"
