# Fails a pull request whose manifest is wrong, or whose project no longer starts on a clean machine.
name: Dependencies

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  depgap:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      # Both are only for the last step. A private repository needs the first too.
      actions: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: depgap
        uses: OWNER/depgap@main
        with:
          command: run
          args: --timeout 30
          fail-on-incomplete: false # a project that wants an outside API is undecided, not wrong

      - if: ${{ !cancelled() && steps.depgap.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.depgap.outputs.sarif }}
          category: depgap
