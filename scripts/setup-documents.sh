#!/usr/bin/env bash
# Makes MongoDB and Neo4j available to the tests, which start their own servers from
# $ISOQL_CACHE/mongodb/bin or PATH, and from the jars in $ISOQL_CACHE/neo4j/lib.
. "$(dirname "$0")/common.sh"

neo4j_version=5.26.30

setup_mongodb() {
  [ -x "$ISOQL_CACHE/mongodb/bin/mongod" ] || have mongod && return
  say "installing MongoDB"
  rm -rf "$ISOQL_CACHE/mongodb"
  conda_install "$ISOQL_CACHE/mongodb" mongodb
}

setup_neo4j() {
  local home=$ISOQL_CACHE/neo4j
  have java || return
  [ -f "$home/lib/neo4j-$neo4j_version.jar" ] && return
  have mvn || return
  say "installing Neo4j"
  rm -rf "$home" && mkdir "$home"
  cat >"$home/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>isoql</groupId>
  <artifactId>test-neo4j</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>$neo4j_version</version>
    </dependency>
  </dependencies>
</project>
POM
  # The jars get their place only once they are all there.
  mvn --quiet --batch-mode --file "$home/pom.xml" -DoutputDirectory="$home/draft" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies &&
    mv "$home/draft" "$home/lib"
}

setup_mongodb || missing MongoDB "put mongod on PATH, or install micromamba"
setup_neo4j || missing Neo4j "install Java 17 or 21, and Maven"
