<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{ISO8601} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <!-- Event loops log too, and must not wait for a pipe that nobody reads. -->
  <appender name="queued" class="ch.qos.logback.classic.AsyncAppender">
    <queueSize>1024</queueSize>
    <neverBlock>true</neverBlock>
    <appender-ref ref="stderr"/>
  </appender>
  <shutdownHook/>
  <!-- DiSNI logs every call at INFO. -->
  <logger name="com.ibm.disni" level="ERROR"/>
  <root level="${reactor.rdma.log:-WARN}">
    <appender-ref ref="queued"/>
  </root>
</configuration>
