#!/usr/bin/env bash
# The DAGs on other releases of Airflow, each in an environment of its own under .venv-airflows.
# Arguments name the releases: versions.sh 3.2.1 newest. It needs uv, PostgreSQL and Chromium.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=${PSI_AIRFLOWS:-$PWD/.venv-airflows}
[ $# -gt 0 ] || set -- 2.11.2 3.2.1 3.3.1 newest

environment() {
  uv venv --quiet --allow-existing --python "${PYTHON:-python3}" "$home/$1"
  python=$home/$1/bin/python
}

# Airflow's constraints are the newest libraries on the day of a release, so that day stands in for
# the file. The further arguments are what other providers hold back in it.
beside() {
  environment "$1"
  printf '%s\n' "apache-airflow==$1" apache-airflow-providers-{apprise,postgres,snowflake} \
    adbc-driver-sqlite ruamel.yaml scipy sqlalchemy-bigquery trino "${@:3}" |
    uv pip compile - --quiet --python "$python" --exclude-newer "$2" >"$home/$1.txt"
  uv pip install --quiet --python "$python" -c "$home/$1.txt" apache-airflow-providers-snowflake \
    -e ".[airflow,postgres,snowflake,bigquery,trino,test]"
}

newest() {
  environment newest
  uv pip install --quiet --python "$python" --upgrade "apache-airflow<4" -e ".[airflow,postgres,test]"
}

for release; do
  tests=(tests/airflow/test_{runs,parsing,plugin}.py tests/alerts/test_channels.py)
  case $release in
    2.11.2)
      environment "$release"
      uv pip install --quiet --python "$python" --exclude-newer 2026-03-20 "apache-airflow==$release"
      export PSI_TEST_AIRFLOW=$python
      newest
      tests=(tests/airflow/test_own_environment.py)
      ;;
    3.2.1) beside "$release" 2026-04-23 rich==13.9.4 pandas==2.3.3 pyarrow==23.0.1 ;;
    3.3.1) beside "$release" 2026-08-13 rich==14.3.4 ;;
    newest) newest ;;
    *) echo "Give 2.11.2, 3.2.1, 3.3.1 or newest." >&2 && exit 2 ;;
  esac
  echo "Airflow $release"
  "$python" -m pytest -q -m "" "${tests[@]}"
done
