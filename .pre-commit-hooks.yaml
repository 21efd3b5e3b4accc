# Both hooks always run and take no file names: deleting a file can leave a package unused.
- id: depgap
  name: depgap check
  description: Compares the manifest with the source. Runs nothing and needs no network.
  entry: depgap check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: depgap-run
  name: depgap run
  description: Installs only the manifest in a clean room and runs the entry point.
  entry: depgap run
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0
