# To run your own processor, build it beside onceover and commit an onceover.yaml.
# Without one, "onceover chaos" explores the sound reference processors.
name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  chaos:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/cache/restore@v4
        with:
          path: last-night
          key: onceover-${{ github.run_id }}
          restore-keys: onceover-
      # The report job gives the verdict.
      - name: Explore
        continue-on-error: true
        run: exec bin/onceover chaos --for 5h --shard "$SHARD" --seed "$GITHUB_RUN_ID" --earlier last-night --results results
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: results
          overwrite: true

  report:
    needs: chaos
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/cache/restore@v4
        with:
          path: last-night
          key: onceover-${{ github.run_id }}
          restore-keys: onceover-
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: tonight
      - name: Merge the shards
        run: bin/onceover report tonight --earlier last-night
      - name: Keep the results
        id: keep
        if: always() && hashFiles('tonight/summary.md') != ''
        run: |
          cat tonight/summary.md >> "$GITHUB_STEP_SUMMARY"
          rm -rf last-night
          cp -r tonight last-night
      - uses: actions/cache/save@v4
        if: always() && steps.keep.outcome == 'success'
        with:
          path: last-night
          key: onceover-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: tonight
          overwrite: true
