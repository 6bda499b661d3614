package outside;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Calls a command of its own, and prints the reply, the transport and the versions in use. Then it
 * serves until standard input has a line or ends.
 */
@SpringBootApplication
@RespController
public class Outside {
  @RespCommand("ADD")
  long add(long a, long b) {
    return a + b;
  }

  public static void main(String[] arguments) throws IOException {
    try (ConfigurableApplicationContext app = SpringApplication.run(Outside.class, arguments)) {
      RespClient client = app.getBean(RespClient.class);
      long sum = client.call("ADD", 40, 2).block().asLong();
      System.out.printf(
          "%d over %s on Java %d with Boot %s%n",
          sum,
          client.transport().orElseThrow(),
          Runtime.version().feature(),
          SpringBootVersion.getVersion());
      System.in.read();
    }
  }
}
