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

  # Has the documentation that the facts cite changed since the last run?
  docs:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        site: [code.claude.com, claude.com]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      # A cache entry cannot be replaced, so each run saves its own, and the next restores the newest.
      - uses: actions/cache@v5
        with:
          path: last-capture.json
          key: docs-${{ matrix.site }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: docs-${{ matrix.site }}-
      - name: Compare with the last capture
        env:
          INDEX: https://${{ matrix.site }}/docs/llms.txt
        run: |
          if [ ! -f last-capture.json ]; then
            echo "::notice::There is no earlier capture, so nothing was compared."
            plugproof docs capture "$INDEX" --out last-capture.json
            exit
          fi
          plugproof docs capture "$INDEX" --previous last-capture.json --out capture.json
          status=0
          plugproof docs diff last-capture.json capture.json > changes.txt || status=$?
          [ "$status" -le 1 ] && [ -s changes.txt ] || exit 2
          sed 's/^/    /' changes.txt >> "$GITHUB_STEP_SUMMARY"
          if [ "$status" -eq 1 ]; then
            echo "::warning::$(head -n 1 changes.txt)"
            plugproof docs diff last-capture.json capture.json --format html > changes.html || [ -s changes.html ]
          fi
          mv capture.json last-capture.json
      - uses: actions/upload-artifact@v6
        with:
          name: changes-${{ matrix.site }}
          path: changes.html
          if-no-files-found: ignore
