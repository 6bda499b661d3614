package io.reactorrdma.spring;

import io.reactorrdma.spring.internal.properties.Conditions;
import java.util.List;
import java.util.function.Function;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.http.client.HttpClientSettings;
import org.springframework.boot.http.client.ReactorHttpClientBuilder;
import org.springframework.boot.http.client.autoconfigure.HttpClientSettingsPropertyMapper;
import org.springframework.boot.http.client.autoconfigure.service.HttpServiceClientProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.registry.HttpServiceProxyRegistry;
import reactor.netty.http.client.HttpClient;

/**
 * Moves the groups of HTTP interface clients that are named. Each keeps what Boot's properties say
 * of it.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Conditions.OnHttpGroups.class)
class HttpGroupsConfiguration {
  /** Makes the client of a group. */
  record Clients(List<String> groups, Function<String, HttpClient> forGroup) {}

  @Bean
  Clients rdmaHttpGroupClients(
      WebClientProperties properties,
      @Qualifier("rdmaHttpTransport") HttpTransport transport,
      ObjectProvider<HttpServiceClientProperties> groups,
      ObjectProvider<HttpClientSettings> common,
      ObjectProvider<SslBundles> bundles) {
    var mapper =
        new HttpClientSettingsPropertyMapper(bundles.getIfAvailable(), common.getIfAvailable());
    var builder =
        new ReactorHttpClientBuilder()
            .withHttpClientFactory(transport::newClient)
            .withHttpClientCustomizer(transport::finish);
    return new Clients(
        properties.groups(), name -> builder.build(mapper.map(groups.getObject().get(name))));
  }

  @Bean
  RestClientHttpServiceGroupConfigurer rdmaRestClientGroups(Clients clients) {
    return groups ->
        groups
            .filter(group -> clients.groups.contains(group.name()))
            .forEachClient(
                (group, builder) ->
                    builder.requestFactory(
                        new ReactorClientHttpRequestFactory(clients.forGroup.apply(group.name()))));
  }

  /** A misspelt group would otherwise stay on TCP with no word. */
  @Bean
  SmartInitializingSingleton rdmaHttpGroupsCheck(
      Clients clients, ObjectProvider<HttpServiceProxyRegistry> registries) {
    return () -> {
      List<String> known =
          registries.stream()
              .flatMap(registry -> registry.getGroupNames().stream())
              .sorted()
              .toList();
      for (String name : clients.groups) {
        if (!known.contains(name)) {
          throw new InvalidConfigurationPropertyValueException(
              WebClientProperties.PREFIX + ".groups",
              name,
              "No @ImportHttpServices declares this group. The groups are " + known);
        }
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Conditions.OnHttpGroups.class)
  @ConditionalOnClass(WebClientHttpServiceGroupConfigurer.class)
  static final class Reactive {
    @Bean
    WebClientHttpServiceGroupConfigurer rdmaWebClientGroups(Clients clients) {
      return groups ->
          groups
              .filter(group -> clients.groups.contains(group.name()))
              .forEachClient(
                  (group, builder) ->
                      builder.clientConnector(
                          new ReactorClientHttpConnector(clients.forGroup.apply(group.name()))));
    }
  }
}
