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
