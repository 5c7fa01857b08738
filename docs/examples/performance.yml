# Compares a pull request with its base. Copy it to .github/workflows, and put in your own build and run commands.
name: Performance
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    # Use a machine with a GPU and no other work, and only for code that you trust.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v5
        with:
          path: change
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.FRAMETRACE_REPOSITORY }}
          path: frametrace

      - name: Build
        run: |
          cargo install --locked --path frametrace/profiler/launcher
          make -C base
          make -C change

      - name: Record four runs a side, in balanced order
        run: |
          for side in base change change base base change change base; do
            trace-record --seconds 10:20 --dir "$RUNNER_TEMP/runs/$side" --build "$side" -- "$side/game" --benchmark
          done

      - id: frametrace
        uses: ./frametrace
        with:
          base: ${{ runner.temp }}/runs/base
          change: ${{ runner.temp }}/runs/change
          fail-on-regression: true
          threshold: 2

      - name: Keep the traces and the report for reviewers
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: traces
          path: |
            ${{ runner.temp }}/runs
            ${{ steps.frametrace.outputs.report }}
