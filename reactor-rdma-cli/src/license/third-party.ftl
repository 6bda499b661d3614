<#-- The license plugin fills this in, from the POM of each library that the jar bundles. -->
The reactor-rdma command's self-contained jar bundles the libraries below, unchanged. Each stays
under its own licence. The licence and notice files that a library ships are kept in
META-INF/third-party, in a folder named after it. The source of each library is at its address
below, and in Maven Central under its coordinates.
<#list dependencyMap as entry>
<#assign library = entry.getKey()>

${library.groupId}:${library.artifactId}:${library.version}
<#if library.url??>
  ${library.url}
</#if>
<#list library.licenses as license>
  Licence: ${license.name}<#if license.url??>, ${license.url}</#if>
</#list>
</#list>
<#-- No POM tells of these. test-support/test-release fails if the jar has a renamed package that is not named here. -->

Some of those libraries carry a copy of another, in a renamed package:

io/netty/util/internal/shaded holds org.jctools:jctools-core and org.jctools:jctools-core-jdk11
  Licence: Apache-2.0, https://www.apache.org/licenses/LICENSE-2.0
io/prometheus/metrics/shaded holds com.google.protobuf:protobuf-java
  Licence: BSD-3-Clause, https://opensource.org/licenses/BSD-3-Clause
reactor/netty/internal/shaded holds io.projectreactor.addons:reactor-pool
  Licence: Apache-2.0, https://www.apache.org/licenses/LICENSE-2.0
