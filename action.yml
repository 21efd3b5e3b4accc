name: depgap
description: Finds the packages that a project needs and does not declare, or declares and does not use.
branding:
  icon: package
  color: green

inputs:
  command:
    description: "`check` reads the files; `run` also installs and runs the project in a clean room; `batch` audits many."
    default: check
  path:
    description: The project, relative to the workspace.
    default: .
  since:
    description: "With `check` or `run`, fail only on what is new since this git revision. Needs `fetch-depth: 0`."
    default: ""
  args:
    description: Further arguments. Quotes group words, and nothing is expanded.
    default: ""
  annotations:
    description: Mark the findings on the pull request's files.
    default: "true"
  summary:
    description: Write the report to the job summary.
    default: "true"
  fail-on-incomplete:
    description: Fail when nothing wrong was found but the audit is incomplete (exit 3). A job in which nothing ran always fails.
    default: "true"

outputs:
  exit-code:
    description: 0 nothing wrong, 1 a fault in the project, 2 bad usage or input, 3 incomplete.
    value: ${{ steps.audit.outputs.exit-code }}
  json:
    description: The JSON report's path. Like the other paths, it is empty when no report was written.
    value: ${{ steps.audit.outputs.json }}
  sarif:
    description: The SARIF report's path.
    value: ${{ steps.audit.outputs.sarif }}
  junit:
    description: The JUnit report's path.
    value: ${{ steps.audit.outputs.junit }}
  markdown:
    description: The Markdown report's path.
    value: ${{ steps.audit.outputs.markdown }}
  cyclonedx:
    description: The CycloneDX report's path.
    value: ${{ steps.audit.outputs.cyclonedx }}

runs:
  using: composite
  steps:
    - name: Install depgap
      shell: bash
      # Not in the workspace, where `python -m` would import the audited project's files.
      working-directory: ${{ runner.temp }}
      env:
        PROGRAMS: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        folder=$RUNNER_TEMP/depgap/$PROGRAMS
        if [[ ! -x $folder/depgap ]]; then
          python3 -m venv "$RUNNER_TEMP/depgap"
          "$folder/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        fi

    - name: Audit
      id: audit
      shell: bash
      env:
        PROGRAMS: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ANNOTATIONS: ${{ inputs.annotations }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_FAIL_ON_INCOMPLETE: ${{ inputs.fail-on-incomplete }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/depgap-reports.XXXXXX")
        files=(json=depgap.json sarif=depgap.sarif junit=depgap.xml markdown=depgap.md cyclonedx=depgap.cdx.json)
        words=("$INPUT_COMMAND" "$INPUT_PATH")
        for file in "${files[@]}"; do
          words+=(--also "${file%%=*}=$reports/${file#*=}")
        done
        if [[ -n $INPUT_SINCE ]]; then
          words+=("--since=$INPUT_SINCE")
        fi
        if [[ $INPUT_ANNOTATIONS == true ]]; then
          words+=(--also github=-)
        fi
        python3 -I -c 'import os, shlex; print(*shlex.split(os.environ["INPUT_ARGS"]), "", sep="\0", end="")' >"$reports/args"
        while IFS= read -r -d '' word; do
          words+=("$word")
        done <"$reports/args"

        status=0
        "$RUNNER_TEMP/depgap/$PROGRAMS/depgap" "${words[@]}" || status=$?

        echo "exit-code=$status" >>"$GITHUB_OUTPUT"
        for file in "${files[@]}"; do
          if [[ -s $reports/${file#*=} ]]; then
            echo "${file%%=*}=$reports/${file#*=}" >>"$GITHUB_OUTPUT"
          fi
        done
        if [[ $INPUT_SUMMARY == true && -s $reports/depgap.md ]]; then
          cat "$reports/depgap.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        # depgap's own failure is exit 3 too, but leaves no report.
        if [[ $status == 3 && $INPUT_FAIL_ON_INCOMPLETE != true && -s $reports/depgap.json ]]; then
          status=0
        fi
        # A job in which no room worked has shown nothing, whatever it tolerates.
        if [[ $status == 0 && -s $reports/depgap.json ]]; then
          python3 -I - "$reports/depgap.json" <<'PYTHON' || status=3
        import json, sys
        with open(sys.argv[1], encoding="utf-8") as report:
            tried = [project for project in json.load(report)["projects"] if project["outcome"]]
        started = [one for one in tried if isinstance(one["run"], dict) and one["run"].get("attempts")]
        if tried and not started and all(project["outcome"] == "incomplete" for project in tried):
            sys.exit("::error::depgap could run nothing, so this job cannot pass. Its report gives the cause.")
        PYTHON
        fi
        exit "$status"
