#!/usr/bin/env bash
# The contract suite on every engine, one at a time. Arguments go to pytest: run.sh -k trino
# With --install it only installs. It needs Linux, and about 6 GB in .venv-warehouses.
set -euo pipefail
cd "$(dirname "$0")/../../.."
venv=.venv-warehouses
PATH=$PATH:/usr/sbin

missing=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
command -v mariadb-install-db >/dev/null || missing+=(mariadb-server)
command -v java >/dev/null || missing+=(default-jre-headless)
command -v ip >/dev/null || missing+=(iproute2)
compgen -G '/usr/lib/*/firebird/*/plugins/libEngine*' >/dev/null ||
  missing+=(firebird3.0-server-core libfbclient2)
if [ ${#missing[@]} -gt 0 ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
fi

if [ ! $venv/.installed -nt pyproject.toml ]; then
  [ -d $venv/bin ] || "${PYTHON:-python3}" -m venv $venv
  # Only the drivers' own extras are named here, so that the suite proves them sufficient.
  $venv/bin/python -m pip install --quiet --disable-pip-version-check -c requirements.txt \
    -e ".[test,postgres,mysql,clickhouse,trino,spark,snowflake,bigquery,databricks,redshift]" \
    "chdb>=4.6,<5" "pyspark>=4.3,<5" "sqlalchemy-firebird>=2.2,<3"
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

# These need other versions of our libraries than we do.
environment() {
  local home=$venv/programs/$1
  [ -f "$home/.installed" ] && return
  $venv/bin/python -m venv "$home"
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
  touch "$home/.installed"
}
environment fakesnow "fakesnow[server]==0.12.*" "snowflake-connector-python<5"
environment bqemulator "bqemulator==1.3.*" "duckdb<2" numpy
environment moto "moto[s3]==5.*" flask flask-cors
# The clouds' Airflow providers, with this package beside them.
environment providers -e ".[airflow,bigquery,databricks]" "apache-airflow-providers-snowflake>=6.10" \
  apache-airflow-providers-{amazon,databricks,google} "sqlalchemy<2.1"

[ "${1:-}" = --install ] && exit

suite=("$venv/bin/pytest" tests/sources/warehouses tests/connections/test_{sign_in,providers}.py)
# Pytest's status 5 says that -k left it no test.
status=0
"${suite[@]}" -m "not isolated" "$@" || [ $? = 5 ] || status=1
# The clouds' drivers get loopback, and no other network.
alone=(unshare --net)
[ "$(id -u)" = 0 ] || alone+=(--map-root-user)
"${alone[@]}" sh -c 'ip link set lo up && exec "$@"' sh "${suite[@]}" -m isolated "$@" ||
  [ $? = 5 ] || status=1
exit $status
