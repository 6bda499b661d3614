package io.reactorrdma.spring;

import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.service.RespCodec;

/**
 * Makes clients of interfaces that are marked {@link RespService}, or whose methods have {@link
 * RespCommand}. It is a bean whenever the application has a {@link RespClient}. Thread-safe, as are
 * its clients.
 *
 * <pre>{@code
 * @Bean
 * Quotes quotes(RespClientProxyFactory factory) {
 *   return factory.createClient(Quotes.class);
 * }
 * }</pre>
 *
 * <p>Each method is a service call; see {@link RespClient#request} and {@link RespClient#stream}.
 * Results are signalled on an event loop. A method that returns a plain value blocks, so never call
 * one on an event loop. Types that RESP has no form of go through the {@link RespCodec} beans, and
 * then through the application's Jackson.
 */
public interface RespClientProxyFactory {
  /**
   * Returns a client that calls through the {@link RespClient} bean.
   *
   * @throws IllegalArgumentException if the type is not an interface, or a method cannot be called
   * @throws IllegalStateException unless there is one such bean, or a primary one
   */
  <T> T createClient(Class<T> type);

  /**
   * Returns a client that calls through a named one.
   *
   * @param client a name under {@code reactor.rdma.clients}, or that of a {@link RespClient} bean
   * @throws IllegalArgumentException if there is none of that name, the type is not an interface,
   *     or a method cannot be called
   */
  <T> T createClient(Class<T> type, String client);
}
