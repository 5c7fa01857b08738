name: Frametrace
description: Says whether two builds differ in speed, and why, in the job summary
branding:
  icon: activity
  color: blue

inputs:
  base:
    description: The base's runs, as a trace, a summary file, a frame log or a folder of them
    required: true
  change:
    description: The changed build's runs
    required: true
  fail-on-regression:
    description: With true, the step fails if a time or memory was shown to get worse
    default: "false"
  threshold:
    description: The size of regression, in percent, that still passes
    default: "0"
  executable:
    description: The path of a trace-digest to use. Without it, one is built, which takes Rust 1.95 or later
    default: ""

outputs:
  verdict:
    description: faster, slower, mixed, unchanged or inconclusive
    value: ${{ steps.compare.outputs.verdict }}
  report:
    description: The path of the report in Markdown
    value: ${{ steps.compare.outputs.report }}

runs:
  using: composite
  steps:
    - id: compare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CHANGE: ${{ inputs.change }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
