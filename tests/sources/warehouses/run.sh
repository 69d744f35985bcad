#!/usr/bin/env bash
# The contract suite on every engine, one at a time. Arguments go to pytest: run.sh -k trino
# With --install it only installs. It needs Linux, and about 3 GB in .venv-warehouses.
set -euo pipefail
cd "$(dirname "$0")/../../.."
venv=.venv-warehouses

missing=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
command -v mariadb-install-db >/dev/null || missing+=(mariadb-server)
command -v java >/dev/null || missing+=(default-jre-headless)
if [ ${#missing[@]} -gt 0 ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
fi

if [ ! $venv/.installed -nt pyproject.toml ]; then
  [ -d $venv ] || "${PYTHON:-python3}" -m venv $venv
  # Only the drivers' own extras are named here, so that the suite proves them sufficient.
  $venv/bin/python -m pip install --quiet --disable-pip-version-check -c requirements.txt \
    -e ".[test,postgres,mysql,clickhouse,trino,spark,snowflake,bigquery,databricks,redshift]" \
    "chdb>=4.6,<5" "pyspark>=4.3,<5"
  touch $venv/.installed
fi

from_conda_forge() {
  [ -d "$venv/programs/$1/conda-meta" ] && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$2 comes from conda-forge. Install micromamba, mamba or conda, and run this again." >&2
    exit 1
  }
  "$conda" create -q -y -p "$PWD/$venv/programs/$1" --override-channels -c conda-forge "$2"
}
from_conda_forge trino trino-server=434
from_conda_forge mysql mysql-server=9

[ "${1:-}" = --install ] || exec $venv/bin/pytest tests/sources/warehouses -m "" "$@"
