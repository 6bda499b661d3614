package io.reactorrdma.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.CommandSet;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;

/** How the starter's beans and an application's own meet. */
class ApplicationBeansTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RdmaAutoConfiguration.class));

  static class ForAnotherUse {
    @Bean(defaultCandidate = false)
    CommandSet admin() {
      return builder -> {
        throw new AssertionError("The commands were served");
      };
    }

    @Bean(defaultCandidate = false)
    RdmaServerCustomizer server() {
      return server -> {
        throw new AssertionError("The server was customized");
      };
    }

    @Bean(defaultCandidate = false)
    RdmaHttpClientCustomizer http() {
      return client -> {
        throw new AssertionError("The HTTP client was customized");
      };
    }
  }

  @Test
  void aBeanThatOptsOutOfInjectionIsLeftAlone() {
    runner
        .withUserConfiguration(ForAnotherUse.class)
        .withPropertyValues("reactor.rdma.server.port=0", "reactor.rdma.webclient.enabled=true")
        .run(context -> assertThat(context).hasBean("rdmaRespListener"));
  }

  @AutoConfiguration(after = RdmaAutoConfiguration.class)
  @ConditionalOnBean(RespClient.class)
  static class Later {}

  @Test
  void anAutoConfigurationThatComesAfterOursSeesItsBeans() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RdmaAutoConfiguration.class, Later.class))
        .withPropertyValues("reactor.rdma.client.port=1")
        .run(context -> assertThat(context).hasSingleBean(Later.class));
  }

  @Test
  void anEmptyListOfGroupsStillGivesTheConnector() {
    runner
        .withPropertyValues("reactor.rdma.webclient.groups=")
        .run(context -> assertThat(context).hasBean("rdmaClientHttpConnector"));
  }
}
