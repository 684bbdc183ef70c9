# Fails a pull request that makes a kernel slower on the modelled K1. Save it in .github/workflows.
name: kernel speed
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Keep the cross compiler and QEMU between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/rvvgemm-tune/trixie
          key: toolchain-${{ hashFiles('scripts/install') }}
      - name: Build, and run the baseline's problems again
        run: scripts/run bench --config results/gate/k1-qkv.json --output new.json
      - name: Compare
        shell: bash
        run: |
          scripts/run compare results/gate/k1-qkv.json new.json --format markdown |
            tee -a "$GITHUB_STEP_SUMMARY"
