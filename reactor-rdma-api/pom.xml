<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.reactorrdma</groupId>
    <artifactId>reactor-rdma-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>reactor-rdma-api</artifactId>
  <name>reactor-rdma-api</name>
  <description>The annotations of a typed service's interface, which its server and its callers share</description>
</project>
