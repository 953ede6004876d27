name: fjbench gate
description: Fail if a change makes a Go benchmark slower. Needs a checkout and Go.

inputs:
  base:
    description: The git revision to compare with. The default is what the pull request or push started from.
    default: ''
  packages:
    description: Package patterns, separated by spaces.
    default: ./...
  bench:
    description: Selects benchmarks, as go test -bench does.
    default: ''
  tolerance:
    description: How much worse a benchmark may be, such as 5%,allocs/op=0%.
    default: 5%
  flags:
    description: Further flags of fjbench compare, separated by spaces.
    default: ''
  working-directory:
    description: The directory of the module.
    default: .

outputs:
  verdict:
    description: pass, regression, inconclusive or error.
    value: ${{ steps.compare.outputs.verdict }}
  samples:
    description: The directory of base.txt and head.txt. It does not exist if nothing was measured.
    value: ${{ steps.compare.outputs.samples }}

runs:
  using: composite
  steps:
    - id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_BASE: ${{ inputs.base }}
        GATE_EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        GATE_PACKAGES: ${{ inputs.packages }}
        GATE_BENCH: ${{ inputs.bench }}
        GATE_TOLERANCE: ${{ inputs.tolerance }}
        GATE_FLAGS: ${{ inputs.flags }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
