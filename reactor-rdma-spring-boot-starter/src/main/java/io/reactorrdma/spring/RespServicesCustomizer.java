package io.reactorrdma.spring;

import io.reactorrdma.service.RespServices;

/**
 * A bean of this type changes the settings of typed services, for controllers and for clients,
 * after the properties have been applied. It may register exceptions, or give blocking methods an
 * executor.
 *
 * <pre>{@code
 * @Bean
 * RespServicesCustomizer services(ExecutorService database) {
 *   return services -> services.error(SoldOutException.class).blockingExecutor(database);
 * }
 * }</pre>
 *
 * <p>Such beans are called in their {@code @Order}, once for the server and once for the {@link
 * RespClientProxyFactory}, on the thread that starts the application. An exception from one fails
 * the start.
 */
@FunctionalInterface
public interface RespServicesCustomizer {
  /** Returns the settings to use in place of those given, which are immutable. */
  RespServices customize(RespServices services);
}
