package io.reactorrdma.orders.common;

import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.orders.api.SoldOutException;
import io.reactorrdma.server.resp.RequestInterceptor;
import io.reactorrdma.spring.RespServicesCustomizer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;

@Configuration(proxyBeanMethods = false)
public class Common {
  private static final Logger log = LoggerFactory.getLogger("audit");

  /** With this bean, a server refuses every call that has no valid token. */
  @Bean
  ReactiveJwtDecoder decoder(@Value("${orders.key}") String key) {
    return new Tokens(key).decoder();
  }

  /** The exception then keeps its type from methods that do not declare it. */
  @Bean
  RespServicesCustomizer errors() {
    return services -> services.error(SoldOutException.class);
  }

  @Bean
  CallInterceptor callerHeader(@Value("${spring.application.name}") String name) {
    return (call, next) -> next.apply(call.header("caller", name));
  }

  @Bean
  RequestInterceptor audit() {
    return (request, next) -> {
      log.info("{} from {}", request.name(), request.header("caller"));
      return next;
    };
  }
}
