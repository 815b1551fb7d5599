# Runs a stranger's code, so it has no secrets, no write rights, no token on disk and no shared cache.
name: Verify submissions

on:
  pull_request:
    paths:
      - leaderboard/submissions/**
      - leaderboard/attestations/**

permissions:
  contents: read

concurrency:
  group: verify-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: scripts/setup
      # The checkout is the pull request merged into its base, so the first parent is that base.
      - name: Verify, and show how the boards would change
        run: .venv/bin/fsbench verify --changed HEAD^1 --summary "$GITHUB_STEP_SUMMARY"
