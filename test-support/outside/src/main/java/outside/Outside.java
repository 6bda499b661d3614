package outside;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Calls a command of its own, and prints the reply, the transport and the version of Java. */
@SpringBootApplication
@RespController
public class Outside {
  @RespCommand("ADD")
  long add(long a, long b) {
    return a + b;
  }

  public static void main(String[] arguments) {
    try (ConfigurableApplicationContext app = SpringApplication.run(Outside.class, arguments)) {
      RespClient client = app.getBean(RespClient.class);
      long sum = client.call("ADD", 40, 2).block().asLong();
      System.out.printf(
          "%d over %s on Java %d%n",
          sum, client.transport().orElseThrow(), Runtime.version().feature());
    }
  }
}
