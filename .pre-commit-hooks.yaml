- id: plugproof
  name: plugproof
  description: Say on which surfaces a Claude plugin works, and why not.
  entry: plugproof check
  language: python
  # A plugin is judged whole, and deleting a file can break it.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
