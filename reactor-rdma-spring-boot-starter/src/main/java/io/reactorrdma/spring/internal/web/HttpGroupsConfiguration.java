package io.reactorrdma.spring.internal.web;

import io.reactorrdma.spring.internal.settings.ConditionalOnPart;
import io.reactorrdma.spring.internal.settings.Part;
import java.util.List;
import java.util.function.BiConsumer;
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
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.registry.HttpServiceGroupConfigurer.Groups;
import org.springframework.web.service.registry.HttpServiceProxyRegistry;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * Moves the groups of HTTP interface clients that are named. Each keeps what Boot's properties say
 * of it.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnPart(Part.HTTP_GROUPS)
class HttpGroupsConfiguration {
  private final List<String> moved;
  private final Function<String, HttpClient> clientOfGroup;

  HttpGroupsConfiguration(
      WebClientProperties properties,
      WebClientConfiguration connector,
      @Qualifier("rdmaHttpConnections") ConnectionProvider pool,
      ObjectProvider<HttpServiceClientProperties> groups,
      ObjectProvider<HttpClientSettings> common,
      ObjectProvider<SslBundles> bundles) {
    var mapper =
        new HttpClientSettingsPropertyMapper(bundles.getIfAvailable(), common.getIfAvailable());
    var builder =
        new ReactorHttpClientBuilder()
            .withHttpClientFactory(() -> HttpClient.create(pool))
            .withHttpClientCustomizer(connector::finish);
    this.moved = properties.groups();
    this.clientOfGroup = name -> builder.build(mapper.map(groups.getObject().get(name)));
  }

  private <B> void move(Groups<B> groups, BiConsumer<B, HttpClient> use) {
    groups
        .filter(group -> moved.contains(group.name()))
        .forEachClient((group, builder) -> use.accept(builder, clientOfGroup.apply(group.name())));
  }

  @Bean
  RestClientHttpServiceGroupConfigurer rdmaRestClientGroups() {
    return groups ->
        move(groups, (b, client) -> b.requestFactory(new ReactorClientHttpRequestFactory(client)));
  }

  /** A misspelt group would otherwise stay on TCP with no word. */
  @Bean
  SmartInitializingSingleton rdmaHttpGroupsCheck(
      ObjectProvider<HttpServiceProxyRegistry> registries) {
    return () -> {
      List<String> known =
          registries.stream()
              .flatMap(registry -> registry.getGroupNames().stream())
              .sorted()
              .toList();
      for (String name : moved) {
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
  @ConditionalOnPart(Part.HTTP_GROUPS)
  @ConditionalOnClass(WebClientHttpServiceGroupConfigurer.class)
  static final class Reactive {
    @Bean
    WebClientHttpServiceGroupConfigurer rdmaWebClientGroups(HttpGroupsConfiguration all) {
      return groups ->
          all.move(
              groups, (b, client) -> b.clientConnector(new ReactorClientHttpConnector(client)));
    }
  }
}
