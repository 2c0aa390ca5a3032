# Do the measured facts still hold on the newest Claude Code?
name: facts

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: "24"
      - name: Install bubblewrap
        # Ubuntu 24.04's AppArmor keeps unprivileged programs from using user namespaces.
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install .
      - run: npm install --prefix "$RUNNER_TEMP/newest" @anthropic-ai/claude-code@latest
      - run: plugproof verify --claude "$RUNNER_TEMP/newest/node_modules/.bin/claude"
