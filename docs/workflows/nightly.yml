# Resolves and runs every project afresh each night, and fails only for what broke since the night before.
name: Nightly dependencies

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each save a store that lacks the other's results.
concurrency: depgap-nightly

jobs:
  depgap:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # A cache entry never changes, so each run saves a new one and restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/nightly.db
          key: depgap-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: depgap-store-

      - uses: OWNER/depgap@main
        with:
          command: batch
          args: --store ${{ runner.temp }}/nightly.db --fail-on new --also html=${{ runner.temp }}/nightly.html

      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/nightly.db
          key: depgap-store-${{ github.run_id }}-${{ github.run_attempt }}

      # A cache can be evicted, so the store is kept as an artifact too.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: depgap-nightly
          path: |
            ${{ runner.temp }}/nightly.db
            ${{ runner.temp }}/nightly.html
