# shellcheck shell=bash
# Sourced by the scripts of clients/. Installs the tools, builds both packages, and moves to clients/.

clients=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
KEEPSAKE_BIN=$(realpath -e "${KEEPSAKE_BIN:-$clients/../target/debug/keepsake}")
export KEEPSAKE_BIN VIRTUAL_ENV=$clients/.tools/python
export PATH=$VIRTUAL_ENV/bin:$PATH
cd "$clients" || exit

if [[ ! -x $VIRTUAL_ENV/bin/uv ]]; then
  python3 -m venv "$VIRTUAL_ENV"
  "$VIRTUAL_ENV/bin/pip" install --quiet uv
fi
packages=$clients/.tools/packages
rm -rf "$packages"
uv build --quiet --out-dir "$packages" python
uv pip install --quiet --requirements tests/requirements.txt \
  --reinstall-package keepsake-client "$packages"/*.whl
(cd typescript && npm ci --silent && npm pack --silent --pack-destination "$packages" >/dev/null)
