#!/usr/bin/env bash
# Makes the PostgreSQL and MySQL server programs available to the tests, which start their own
# servers from $ISOQL_CACHE/postgres/bin, $ISOQL_CACHE/mysql/bin or PATH.
. "$(dirname "$0")/common.sh"

apt_install() {
  have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
}

# Debian keeps the server programs off PATH, in a folder per version.
link_debian_postgres() {
  local newest
  newest=$(ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1) || return 1
  ln -sfn "${newest%/bin/initdb}" "$ISOQL_CACHE/postgres"
}

setup_postgres() {
  [ -x "$ISOQL_CACHE/postgres/bin/initdb" ] || { have postgres && have initdb; } && return
  rm -rf "$ISOQL_CACHE/postgres"
  link_debian_postgres && return
  say "installing PostgreSQL"
  # PostgreSQL will not run as root, and another account cannot enter root's cache: so apt first.
  { apt_install postgresql && link_debian_postgres; } || conda_install "$ISOQL_CACHE/postgres" postgresql
}

setup_mysql() {
  [ -x "$ISOQL_CACHE/mysql/bin/mysqld" ] && return
  # MariaDB also answers to `mysqld`, but its collations and types are not MySQL's.
  have mysqld && [[ $(mysqld --version) != *MariaDB* ]] && return
  say "installing MySQL"
  rm -rf "$ISOQL_CACHE/mysql"
  conda_install "$ISOQL_CACHE/mysql" mysql-server || apt_install mysql-server-core-8.0
}

setup_postgres || missing PostgreSQL "put postgres and initdb on PATH, or install micromamba"
setup_mysql || missing MySQL "put mysqld on PATH, or install micromamba"
