package io.reactorrdma.spring.internal.slice;

import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.internal.server.HandlerConfiguration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import reactor.core.publisher.Mono;

/** The application's routes, and a client that calls them with no transport. */
@AutoConfiguration(
    beforeName = "io.reactorrdma.spring.internal.client.RespClientProxyAutoConfiguration")
@Import(HandlerConfiguration.class)
final class SliceAutoConfiguration {
  /** It looks the routes up when it connects, since a controller may itself need a client. */
  @Bean(destroyMethod = "dispose")
  RespClient respClient(
      ObjectProvider<RespHandler> handler, ObjectProvider<CallInterceptor> interceptors) {
    RespClient.Builder builder =
        RespClient.builder(Mono.defer(() -> handler.getObject().inProcess()));
    interceptors.orderedStream().forEach(builder::interceptor);
    return builder.build();
  }
}
