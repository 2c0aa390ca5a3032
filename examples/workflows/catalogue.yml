# Copy to .github/workflows/ in the repository that keeps your catalogue, beside a sources.txt.
# In its settings, allow GitHub Actions to create pull requests, and set the variable PLUGPROOF to
# what pip installs plugproof from, such as git+https://github.com/OWNER/plugproof@COMMIT.
name: catalogue

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: catalogue

jobs:
  scan:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "plugproof[live] @ $PLUGPROOF"
        env:
          PLUGPROOF: ${{ vars.PLUGPROOF }}
      - name: Scan
        # Exit 1 means that some source failed. Its rows are kept and marked stale.
        run: plugproof scan --from sources.txt --out catalogue > "$RUNNER_TEMP/changes.txt" || [ $? -eq 1 ]
      - name: Propose the changes
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if grep -qE '^[0-9,]+ plugins? in catalogue, 0 changes$' "$RUNNER_TEMP/changes.txt"; then exit 0; fi
          tail -n 300 "$RUNNER_TEMP/changes.txt" | cut -c 1-200 | sed 's/^/    /' > "$RUNNER_TEMP/body.md"
          git switch -c catalogue-update
          git add catalogue
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit -qm "Update the catalogue"
          git push --force origin catalogue-update
          if [ -n "$(gh pr list --head catalogue-update --json number --jq '.[].number')" ]; then
            gh pr edit catalogue-update --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head catalogue-update --title "Update the catalogue" --body-file "$RUNNER_TEMP/body.md"
          fi
