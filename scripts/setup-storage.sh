#!/usr/bin/env bash
# Makes MinIO, Azurite and OpenSSH's server available to the tests, which start their own from
# $ISOQL_CACHE/{minio,azurite,openssh} or PATH.
. "$(dirname "$0")/common.sh"

azurite_version=3.35.0

setup_minio() {
  [ -x "$ISOQL_CACHE/minio/bin/minio" ] || have minio && return
  say "installing MinIO"
  rm -rf "$ISOQL_CACHE/minio"
  conda_install "$ISOQL_CACHE/minio" minio-server
}

setup_azurite() {
  [ -x "$ISOQL_CACHE/azurite/bin/azurite-blob" ] || have azurite-blob && return
  say "installing Azurite"
  npm install --global --prefix "$ISOQL_CACHE/azurite" --loglevel=error --no-audit --no-fund \
    "azurite@$azurite_version" >/dev/null
}

# Debian's package would also start a server for the whole machine.
setup_openssh() {
  [ -x "$ISOQL_CACHE/openssh/bin/sshd" ] || have sshd && return
  say "installing OpenSSH"
  rm -rf "$ISOQL_CACHE/openssh"
  conda_install "$ISOQL_CACHE/openssh" openssh
}

setup_minio || missing MinIO "put minio on PATH, or install micromamba"
setup_azurite || missing Azurite "put azurite-blob on PATH, or install npm"
setup_openssh || missing OpenSSH "put sshd on PATH, or install micromamba"
