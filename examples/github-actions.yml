# Fails a pull request that makes a kernel slower on the modelled K1, and posts the comparison to it.
#
# It is for any repository that holds rvvgemm-tune as a submodule or a copy. Save it in .github/workflows,
# set the two folders below (in a fork of rvvgemm-tune itself they are . and results/gate), and commit the
# baselines that this makes:
#
#     third_party/rvvgemm-tune/scripts/gate --baselines kernel-speed --renew
#
# They are k1-qkv.json, a layer on the whole board, and k1-one-core.json, where waiting for memory cannot
# hide a slower tile.
name: kernel speed
on: pull_request
permissions:
  contents: read
  pull-requests: write
env:
  RVVGEMM: third_party/rvvgemm-tune
  BASELINES: kernel-speed

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - name: Install git, without which there are no submodules
        run: apt-get update -qq && apt-get install -y -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Keep the cross compiler and QEMU between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/rvvgemm-tune/trixie
          key: toolchain-${{ hashFiles(format('{0}/scripts/install', env.RVVGEMM)) }}
      - name: Build, run the baselines' problems again, and compare
        shell: bash
        run: |
          "$RVVGEMM/scripts/gate" --baselines "$BASELINES" --format markdown |
            tee kernel-speed.md | tee -a "$GITHUB_STEP_SUMMARY"
      # The token of a pull request from a fork cannot write. There the step's summary has the comparison.
      - name: Post the comparison, in place of the last one
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        uses: actions/github-script@v7
        with:
          script: |
            const fs = require('fs');
            const mark = '<!-- rvvgemm-tune gate -->';
            const text = fs.existsSync('kernel-speed.md') ? fs.readFileSync('kernel-speed.md', 'utf8').trim() : '';
            const body = `${mark}\n${text || 'The gate could not run. Its log says why.'}`;
            const pull = {...context.repo, issue_number: context.issue.number};
            const comments = await github.paginate(github.rest.issues.listComments, pull);
            const last = comments.find((comment) => comment.user.type === 'Bot' && comment.body.startsWith(mark));
            if (last) {
              await github.rest.issues.updateComment({...context.repo, comment_id: last.id, body});
            } else {
              await github.rest.issues.createComment({...pull, body});
            }
