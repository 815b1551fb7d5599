# One job runs submitted code and may not write. The other may write, and runs no submitted code.
name: Update the boards

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# A run that is skipped loses nothing, since the next one verifies all that has no attestation.
concurrency:
  group: boards

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: scripts/setup
      - run: .venv/bin/fsbench verify --pending --verdicts "$RUNNER_TEMP/verdicts.json" --summary "$GITHUB_STEP_SUMMARY"
        timeout-minutes: 280 # Before the job's own limit, which would lose the finished verdicts.
      # A failed verdict is handed on too. It keeps the submission off the board.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: verdicts
          path: ${{ runner.temp }}/verdicts.json
          if-no-files-found: error
          overwrite: true

  publish:
    needs: verify
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: scripts/setup
      # Outside the checkout, so that nothing in it can take the place of a file of ours.
      - uses: actions/download-artifact@v4
        with:
          name: verdicts
          path: ${{ runner.temp }}/handed-on
      - run: .venv/bin/fsbench attest "$RUNNER_TEMP/handed-on/verdicts.json"
      - run: .venv/bin/python scripts/readme_board.py
      - name: Commit the attestations and the boards
        run: |
          git add leaderboard README.md
          git diff --cached --quiet && exit 0
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit -m "Attest submissions and rebuild the boards"
          git push
