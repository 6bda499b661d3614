package io.reactorrdma.examples.reader;

import io.reactorrdma.examples.api.Notes;
import io.reactorrdma.spring.RespClientProxyFactory;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;

/** Shows the notes that another service keeps. Its settings are in reader.properties. */
@SpringBootApplication
public class ReaderApplication {
  public static void main(String[] arguments) {
    new SpringApplicationBuilder(ReaderApplication.class)
        .properties("spring.config.name=reader")
        .run(arguments);
  }

  @Bean
  Notes notes(RespClientProxyFactory factory) {
    return factory.createClient(Notes.class);
  }
}
