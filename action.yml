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
  config:
    description: The config file, if it is not the nearest .native-sidecars.yaml.
    default: ""
  strict:
    description: Whether warnings fail the step too.
    default: "false"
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
        CONFIG: ${{ inputs.config }}
        STRICT: ${{ inputs.strict }}
      run: |
        args=(--format github --mode "$MODE")
        if [[ -n $AGAINST ]]; then args+=(--against "$AGAINST"); fi
        if [[ -n $CONFIG ]]; then args+=(--config "$CONFIG"); fi
        if [[ $STRICT == true ]]; then args+=(--strict); fi
        args+=(--)
        while read -r path; do
          if [[ -n $path ]]; then args+=("$path"); fi
        done <<< "${PATHS:-.}"
        node "$GITHUB_ACTION_PATH/dist/cli/main.js" check "${args[@]}"
