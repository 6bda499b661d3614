package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RdmaAutoConfiguration;
import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.annotation.AnnotatedElementUtils;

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
    return new Factory(
        new ApplicationCodecs(beans).services().commandNames(Factory::commandOf),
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
      return services.client(type, client);
    }

    @Override
    public <T> T createClient(Class<T> type, String name) {
      if (!names().contains(name)) {
        throw new IllegalArgumentException(
            "There is no RESP client named '%s'. Set %s.%s.addresses, or use one of %s"
                .formatted(name, NamedClients.PREFIX, name, names()));
      }
      RespClient client = named.get(name);
      return services.client(type, client != null ? client : beans.getBean(name, RespClient.class));
    }

    private Set<String> names() {
      Set<String> names = new TreeSet<>(named.keySet());
      names.addAll(List.of(beans.getBeanNamesForType(RespClient.class)));
      return names;
    }

    static @Nullable String commandOf(Method method) {
      RespCommand command = AnnotatedElementUtils.findMergedAnnotation(method, RespCommand.class);
      if (command == null && !method.isDefault()) {
        throw new IllegalArgumentException("Give it a @RespCommand, or make it a default method");
      }
      return command == null ? null : command.value();
    }
  }
}
