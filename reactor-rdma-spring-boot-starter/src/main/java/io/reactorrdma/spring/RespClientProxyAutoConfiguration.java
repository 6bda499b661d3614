package io.reactorrdma.spring;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.internal.client.NamedClients;
import io.reactorrdma.spring.internal.codec.ApplicationCodecs;
import java.util.Map;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;

/**
 * Makes the {@link RespClientProxyFactory}. It is apart from {@link RdmaAutoConfiguration}, which
 * imports it too, because an application with a client of its own need set no property.
 */
@AutoConfiguration(after = RdmaAutoConfiguration.class)
@Conditional(RespClientProxyAutoConfiguration.OnAnyClient.class)
final class RespClientProxyAutoConfiguration {
  @Bean
  @ConditionalOnMissingBean
  RespClientProxyFactory respClientProxyFactory(
      ObjectProvider<NamedClients> named, ListableBeanFactory beans) {
    return new RespClientProxyFactory(
        named.getIfAvailable(() -> new NamedClients(Map.of(), beans)),
        new ApplicationCodecs(beans).services());
  }

  static final class OnAnyClient extends AnyNestedCondition {
    OnAnyClient() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnBean(RespClient.class)
    static final class Own {}

    @ConditionalOnBean(NamedClients.class)
    static final class Named {}
  }
}
