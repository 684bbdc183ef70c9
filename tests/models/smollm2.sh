#!/usr/bin/env bash
# smollm2.sh BUILD: runs smollm2_test.py in an environment of its own. It downloads 270 MB.
set -euo pipefail
environment=$1/smollm2/python
if [[ ! -f $environment/complete ]]; then
  /usr/bin/python3 -m venv --clear "$environment"
  "$environment/bin/pip" install --quiet gguf==0.19.0 huggingface_hub safetensors
  touch "$environment/complete"
fi
exec "$environment/bin/python" "$(dirname "$0")/smollm2_test.py" "$1"
