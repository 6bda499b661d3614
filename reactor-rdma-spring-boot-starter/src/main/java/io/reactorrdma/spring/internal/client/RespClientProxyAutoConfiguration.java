package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RdmaAutoConfiguration;
import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.spring.RespServicesCustomizer;
import io.reactorrdma.spring.internal.security.TokenRelay;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import io.reactorrdma.spring.internal.settings.Libraries;
import io.reactorrdma.spring.internal.settings.PropertyApplier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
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
    RespServices services = new ApplicationCodecs(beans).services();
    if (Libraries.RESOURCE_SERVER) {
      services = services.callerContext(new TokenRelay(beans)::capture);
    }
    return new Factory(
        new PropertyApplier<>(NamedClients.PREFIX, services)
            .customize(
                beans.getBeanProvider(RespServicesCustomizer.class),
                RespServicesCustomizer::customize),
        named.getIfAvailable(() -> new NamedClients(Map.of())).byName(),
        beans);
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

  private record Factory(
      RespServices services, Map<String, RespClient> named, ListableBeanFactory beans)
      implements RespClientProxyFactory {
    @Override
    public <T> T createClient(Class<T> type) {
      RespClient client = beans.getBeanProvider(RespClient.class).getIfUnique();
      if (client == null) {
        throw new IllegalStateException(
            "There is no one RespClient bean. Set reactor.rdma.client.host, or give createClient one of "
                + names());
      }
      return CommandNames.of(type, services).client(type, client);
    }

    @Override
    public <T> T createClient(Class<T> type, String name) {
      if (!names().contains(name)) {
        throw new IllegalArgumentException(
            "There is no RESP client named '%s'. Set %s.%s.addresses, or use one of %s"
                .formatted(name, NamedClients.PREFIX, name, names()));
      }
      RespClient client = named.get(name);
      return CommandNames.of(type, services)
          .client(type, client != null ? client : beans.getBean(name, RespClient.class));
    }

    private Set<String> names() {
      Set<String> names = new TreeSet<>(named.keySet());
      names.addAll(List.of(beans.getBeanNamesForType(RespClient.class)));
      return names;
    }
  }
}
