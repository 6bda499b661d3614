package io.reactorrdma.spring.internal.lifecycle;

import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/** DiSNI logs each of its calls at INFO. This quiets it, unless the application says otherwise. */
final class DisniLogLevelPostProcessor implements EnvironmentPostProcessor {
  @Override
  public void postProcessEnvironment(
      ConfigurableEnvironment environment, SpringApplication application) {
    environment
        .getPropertySources()
        .addLast(
            new MapPropertySource("rdma.defaults", Map.of("logging.level.com.ibm.disni", "warn")));
  }
}
