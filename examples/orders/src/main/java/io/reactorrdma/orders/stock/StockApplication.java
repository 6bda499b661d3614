package io.reactorrdma.orders.stock;

import io.reactorrdma.orders.common.Common;
import io.reactorrdma.spring.RespServicesCustomizer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;

@SpringBootApplication
@EnableMethodSecurity
@Import(Common.class)
public class StockApplication {
  /** As many threads as a database would have connections. */
  @Bean
  ExecutorService database() {
    return Executors.newFixedThreadPool(4, new CustomizableThreadFactory("database-"));
  }

  @Bean
  RespServicesCustomizer onTheDatabase(ExecutorService database) {
    return services -> services.blockingExecutor(database);
  }
}
