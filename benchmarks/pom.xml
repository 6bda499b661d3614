<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.reactorrdma</groupId>
    <artifactId>reactor-rdma-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>reactor-rdma-benchmarks</artifactId>
  <description>Side-by-side benchmarks</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
    <documentation.skip>true</documentation.skip>
    <jmh.version>1.37</jmh.version>
    <!-- The parent's flags, and JMH's generated sources are not ours to lint. -->
    <errorprone.flags>-Xplugin:ErrorProne -Xep:FutureReturnValueIgnored:OFF -XepExcludedPaths:.*/jmh_generated/.*</errorprone.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.reactorrdma</groupId>
      <artifactId>reactor-rdma-server</artifactId>
    </dependency>
    <dependency>
      <groupId>io.reactorrdma</groupId>
      <artifactId>reactor-rdma-client</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
    <!-- For its jar, which bin/reactor-rdma runs, and its quiet logging. -->
    <dependency>
      <groupId>io.reactorrdma</groupId>
      <artifactId>reactor-rdma-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>io.aeron</groupId>
      <artifactId>aeron-all</artifactId>
      <version>1.47.4</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>io.lettuce</groupId>
      <artifactId>lettuce-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-classes-io_uring</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-io_uring</artifactId>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>io.reactorrdma</groupId>
      <artifactId>reactor-rdma-test-support</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>run-classpath</id>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/run.classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
