<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.reactorrdma</groupId>
    <artifactId>reactor-rdma-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>reactor-rdma-bom</artifactId>
  <packaging>pom</packaging>
  <name>reactor-rdma-bom</name>
  <description>Versions of reactor-rdma, Netty, Reactor and Reactor Netty that work together</description>

  <properties>
    <!-- The versions that the other modules get from Spring Boot. test-support/test-outside compares them. -->
    <netty.version>4.2.20.Final</netty.version>
    <reactor-bom.version>2026.0.0</reactor-bom.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-server</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-service</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-grpc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.projectreactor</groupId>
        <artifactId>reactor-bom</artifactId>
        <version>${reactor-bom.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <!-- What is installed has no parent, or its users would get Spring Boot's and JUnit's versions too. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>published-pom</id>
            <phase>process-resources</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
            <configuration>
              <updatePomFile>true</updatePomFile>
              <pomElements>
                <name>resolve</name>
                <description>resolve</description>
                <url>expand</url>
                <developers>expand</developers>
                <scm>expand</scm>
                <dependencyManagement>interpolate</dependencyManagement>
                <dependencies>remove</dependencies>
              </pomElements>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
