package io.reactorrdma.orders.desk;

import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.orders.common.Common;
import io.reactorrdma.spring.RespClientProxyFactory;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

@SpringBootApplication
@Import(Common.class)
public class DeskApplication {
  @Bean
  Stock stock(RespClientProxyFactory factory) {
    return factory.createClient(Stock.class, "stock");
  }
}
