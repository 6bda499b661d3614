package io.reactorrdma.spring.internal.actuate;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.spring.RespClientCustomizer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Meters and observations. Boot times observations too, so a command has one or the other. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(MetricsConfiguration.MetricsProperties.class)
class MetricsConfiguration {
  private static final String COMMANDS = "reactor.rdma.metrics.commands";

  /**
   * What is measured, beyond the transport.
   *
   * @param commands What each command of the RESP server and client gets.
   */
  @ConfigurationProperties(prefix = "reactor.rdma.metrics", ignoreUnknownFields = false)
  record MetricsProperties(@DefaultValue("timers") Commands commands) {}

  enum Commands {
    TIMERS,
    OBSERVATIONS,
    NONE
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static final class Meters {
    @Bean
    @ConditionalOnMissingBean
    RdmaMetrics rdmaMetrics() {
      return new RdmaMetrics();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  @ConditionalOnProperty(name = COMMANDS, havingValue = "timers", matchIfMissing = true)
  static final class Timers {
    @Bean
    CommandSet rdmaServerTimers(ObjectProvider<MeterRegistry> registry) {
      return builder -> registry.ifUnique(builder::metrics);
    }

    @Bean
    RespClientCustomizer rdmaClientTimers(ObjectProvider<MeterRegistry> registry) {
      return builder -> registry.ifUnique(builder::metrics);
    }
  }

  /** An application that traces gets its service calls traced, whatever times the commands. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
  static final class Traces {
    @Bean
    CommandSet rdmaServerTraces(ObjectProvider<ObservationRegistry> registry) {
      return builder -> registry.ifUnique(builder::traces);
    }

    @Bean
    RespClientCustomizer rdmaClientTraces(ObjectProvider<ObservationRegistry> registry) {
      return builder -> registry.ifUnique(builder::traces);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnProperty(name = COMMANDS, havingValue = "observations")
  static final class Observations {
    private final ObservationRegistry registry;

    Observations(ObjectProvider<ObservationRegistry> registries) {
      registry =
          registries.getIfAvailable(
              () -> {
                throw new InvalidConfigurationPropertyValueException(
                    COMMANDS,
                    "observations",
                    "There is no ObservationRegistry. Add spring-boot-starter-actuator");
              });
    }

    @Bean
    CommandSet rdmaServerObservations() {
      return builder -> builder.observations(registry);
    }

    @Bean
    RespClientCustomizer rdmaClientObservations() {
      return builder -> builder.observations(registry);
    }
  }
}
