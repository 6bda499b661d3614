<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.reactorrdma</groupId>
  <artifactId>reactor-rdma-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>reactor-rdma</name>
  <description>A reactive network server framework for the JVM whose channels run over RDMA</description>
  <url>${repository.url}</url>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The reactor-rdma maintainers</name>
    </developer>
  </developers>

  <scm child.scm.connection.inherit.append.path="false"
       child.scm.developerConnection.inherit.append.path="false"
       child.scm.url.inherit.append.path="false">
    <connection>scm:git:${repository.url}.git</connection>
    <developerConnection>scm:git:${repository.url}.git</developerConnection>
    <url>${repository.url}</url>
  </scm>

  <modules>
    <module>test-support</module>
    <module>reactor-rdma-bom</module>
    <module>reactor-rdma-api</module>
    <module>reactor-rdma-core</module>
    <module>reactor-rdma-client</module>
    <module>reactor-rdma-server</module>
    <module>reactor-rdma-service</module>
    <module>reactor-rdma-cli</module>
    <module>reactor-rdma-grpc</module>
    <module>reactor-rdma-spring-boot-starter</module>
    <module>examples</module>
    <module>examples/orders</module>
    <module>examples/spring-boot</module>
    <module>test-support/fleet</module>
    <module>benchmarks</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The time of every entry in every jar, so that two builds give the same bytes. -->
    <project.build.outputTimestamp>2026-12-26T00:00:00Z</project.build.outputTimestamp>
    <!-- The project has no public address yet. This domain is reserved; a publisher sets the real one. -->
    <repository.url>https://example.org/reactor-rdma</repository.url>
    <maven.compiler.release>17</maven.compiler.release>
    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-cloud-commons.version>5.1.0</spring-cloud-commons.version>
    <arrow.version>19.0.0</arrow.version>
    <!-- JUnit tags that Surefire leaves out. bin/test runs "lab" in the guest, and "full" on request. -->
    <excludedGroups>lab,full</excludedGroups>
    <!-- A short test spends most of its time compiling, so it gets the quick compiler. The full run clears this. -->
    <test.jvm.options>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</test.jvm.options>
    <!-- Modules that are not published set this, and get no sources or Javadoc jar. -->
    <documentation.skip>false</documentation.skip>
    <!-- Outside a release only "install" packs those jars, so that "package" and "verify" stay quick. -->
    <documentation.phase>install</documentation.phase>
    <errorprone.flags>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -Xep:FutureReturnValueIgnored:OFF</errorprone.flags>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- Before Boot's, which would choose JUnit 6: netty-testsuite is built on 5. -->
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <!-- For test-support/test-boot, since Boot 4.0 does not manage gRPC. A Boot that does comes first. -->
      <dependency>
        <groupId>io.grpc</groupId>
        <artifactId>grpc-bom</artifactId>
        <version>1.84.1</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.reactorrdma</groupId>
        <artifactId>reactor-rdma-api</artifactId>
        <version>${project.version}</version>
      </dependency>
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
        <artifactId>reactor-rdma-test-support</artifactId>
        <version>${project.version}</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>io.projectreactor.tools</groupId>
        <artifactId>blockhound</artifactId>
        <version>1.0.18.RELEASE</version>
      </dependency>
      <dependency>
        <groupId>org.hdrhistogram</groupId>
        <artifactId>HdrHistogram</artifactId>
        <version>2.2.2</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <!-- Tests reach into internal packages, so they compile and run on the class path. -->
            <useModulePath>false</useModulePath>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <!-- Later versions need Maven 3.9. -->
          <version>1.8.0</version>
          <configuration>
            <flattenMode>ossrh</flattenMode>
            <outputDirectory>${project.build.directory}</outputDirectory>
            <flattenedPomFilename>published.pom</flattenedPomFilename>
          </configuration>
        </plugin>
        <!-- Modules with tests in Kotlin turn this on in their profile "kotlin". -->
        <plugin>
          <groupId>org.jetbrains.kotlin</groupId>
          <artifactId>kotlin-maven-plugin</artifactId>
          <version>2.4.21</version>
          <executions>
            <execution>
              <phase>process-test-classes</phase>
              <goals>
                <goal>test-compile</goal>
              </goals>
              <configuration>
                <sourceDirs>
                  <sourceDir>src/test/kotlin</sourceDir>
                </sourceDirs>
                <jvmTarget>17</jvmTarget>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <!-- The first flag is BlockHound's. -->
            <argLine>-XX:+AllowRedefinitionToAddDeleteMethods -XX:+EnableDynamicAgentLoading ${test.jvm.options}</argLine>
            <systemPropertyVariables>
              <project.root>${maven.multiModuleProjectDirectory}</project.root>
            </systemPropertyVariables>
            <useModulePath>false</useModulePath>
            <!-- Tests start child JVMs with this JVM's own class path. -->
            <useManifestOnlyJar>false</useManifestOnlyJar>
            <!-- The default is the order of the file system, which differs in each checkout. -->
            <runOrder>alphabetical</runOrder>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
            <forkedProcessTimeoutInSeconds>1800</forkedProcessTimeoutInSeconds>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>1.28.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.4.0</version>
        <executions>
          <execution>
            <phase>${documentation.phase}</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
            <configuration>
              <skipSource>${documentation.skip}</skipSource>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <executions>
          <execution>
            <phase>${documentation.phase}</phase>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <skip>${documentation.skip}</skip>
              <doclint>all,-missing</doclint>
              <!-- Given a module descriptor, Javadoc would list the internal packages that modules share.
                   So it reads only the API's sources, and finds the rest in the module's own jar. -->
              <legacyMode>true</legacyMode>
              <sourcepath>${project.build.sourceDirectory}/io</sourcepath>
              <sourceFileExcludes>
                <sourceFileExclude>**/internal/**</sourceFileExclude>
                <sourceFileExclude>**/verbs/shm/**</sourceFileExclude>
              </sourceFileExcludes>
              <additionalDependencies>
                <additionalDependency>
                  <groupId>${project.groupId}</groupId>
                  <artifactId>${project.artifactId}</artifactId>
                  <version>${project.version}</version>
                </additionalDependency>
              </additionalDependencies>
              <locale>en</locale>
              <detectOfflineLinks>false</detectOfflineLinks>
              <quiet>true</quiet>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The default execution would come first in its phase, before those jars exist. -->
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <executions>
          <execution>
            <id>default-install</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>install-with-documentation</id>
            <goals>
              <goal>install</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The formatter, the linters and the type checker. Fix formatting with: mvn spotless:apply -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <!-- Whatever is promised to users must have Javadoc. An override inherits it. -->
          <plugin>
            <artifactId>maven-checkstyle-plugin</artifactId>
            <version>3.6.0</version>
            <dependencies>
              <dependency>
                <groupId>com.puppycrawl.tools</groupId>
                <artifactId>checkstyle</artifactId>
                <!-- Later versions need Java 21. -->
                <version>12.3.1</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <id>missing-javadoc</id>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
                <configuration>
                  <skip>${documentation.skip}</skip>
                  <excludes>module-info.java,**/internal/**,**/cli/**,**/ShmProvider.java</excludes>
                  <checkstyleRules>
                    <module name="Checker">
                      <module name="TreeWalker">
                        <module name="MissingJavadocType">
                          <property name="scope" value="protected"/>
                        </module>
                        <module name="MissingJavadocMethod">
                          <property name="scope" value="protected"/>
                        </module>
                      </module>
                    </module>
                  </checkstyleRules>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>-Werror</arg>
                <arg>-Xlint:all,-processing,-classfile,-try,-path,-exports</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.reactorrdma</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=io.reactorrdma</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- What Maven Central asks for, but for signatures. test-support/test-release checks the result. -->
    <profile>
      <id>release</id>
      <properties>
        <documentation.phase>package</documentation.phase>
      </properties>
      <build>
        <plugins>
          <!-- Each published POM stands alone, with its versions and addresses written out. -->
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
                  <skip>${documentation.skip}</skip>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-resources-plugin</artifactId>
            <executions>
              <execution>
                <id>own-license</id>
                <phase>process-resources</phase>
                <goals>
                  <goal>copy-resources</goal>
                </goals>
                <configuration>
                  <outputDirectory>${project.build.outputDirectory}/META-INF</outputDirectory>
                  <resources>
                    <resource>
                      <directory>${maven.multiModuleProjectDirectory}</directory>
                      <includes>
                        <include>LICENSE</include>
                        <include>NOTICE</include>
                      </includes>
                    </resource>
                  </resources>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Writes each module's test class path to target/test.classpath, for runs inside the lab. -->
    <profile>
      <id>lab</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>test-classpath</id>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <outputFile>${project.build.directory}/test.classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
