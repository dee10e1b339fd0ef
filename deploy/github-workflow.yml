# Checked with actionlint, and not run by us. Copy it to .github/workflows/, then set in the repository:
#   the variable EVIDENCE_SERVER, the server's address
#   the variable EVIDENCE_DOWNLOAD, where your copy of the Linux program can be fetched
#   the secret EVIDENCE_TOKEN, a token with role write
name: tests
on: [push]

permissions:
  contents: read

env:
  EVIDENCE_SERVER: ${{ vars.EVIDENCE_SERVER }}
  EVIDENCE_DOWNLOAD: ${{ vars.EVIDENCE_DOWNLOAD }}
  EVIDENCE_TOKEN: ${{ secrets.EVIDENCE_TOKEN }}
  # The shards share this id. It stays the same when a failed shard is run again.
  EVIDENCE_RUN: github-${{ github.run_id }}

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install evidence
        run: sudo curl --fail --location --output /usr/local/bin/evidence "$EVIDENCE_DOWNLOAD" && sudo chmod +x /usr/local/bin/evidence
      - run: npm ci && npx playwright install --with-deps chromium
      - run: evidence exec -- npx playwright test --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - name: Push whatever is still waiting
        if: ${{ !cancelled() }}
        run: evidence push

  gate:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Install evidence
        run: sudo curl --fail --location --output /usr/local/bin/evidence "$EVIDENCE_DOWNLOAD" && sudo chmod +x /usr/local/bin/evidence
      - run: evidence gate --run "$EVIDENCE_RUN" --markdown "$GITHUB_STEP_SUMMARY"
      - name: Fail if a shard failed, or could not push all it had
        if: ${{ needs.test.result != 'success' }}
        run: exit 1
