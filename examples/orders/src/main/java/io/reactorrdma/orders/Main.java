package io.reactorrdma.orders;

import io.reactorrdma.orders.common.Tokens;
import io.reactorrdma.orders.desk.DeskApplication;
import io.reactorrdma.orders.shop.ShopApplication;
import io.reactorrdma.orders.stock.StockApplication;
import java.util.Map;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** Runs one of the services, or prints a token. In production each service has its own jar. */
public final class Main {
  private static final Map<String, Class<?>> SERVICES =
      Map.of(
          "stock", StockApplication.class,
          "desk", DeskApplication.class,
          "shop", ShopApplication.class);

  private Main() {}

  public static void main(String[] arguments) {
    String key = System.getenv("ORDERS_KEY");
    Class<?> service = arguments.length == 0 ? null : SERVICES.get(arguments[0]);
    if (key != null && service != null) {
      new SpringApplicationBuilder(service).profiles(arguments[0]).run(arguments);
    } else if (key != null && arguments.length == 3 && arguments[0].equals("token")) {
      System.out.println(new Tokens(key).issue(arguments[1], arguments[2]));
    } else {
      System.err.println("Set ORDERS_KEY, and give one of: stock, desk, shop, token USER SCOPE");
      System.exit(2);
    }
  }
}
