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
      security-events: write # only for the last step
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: depgap
        uses: OWNER/depgap@main
        with:
          command: run
          args: --timeout 30
          fail-on-incomplete: false # a project that wants a database is undecided, not wrong

      - if: ${{ !cancelled() && steps.depgap.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.depgap.outputs.sarif }}
          category: depgap
