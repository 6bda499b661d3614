package io.reactorrdma.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.testing.Child;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An application that has none of Kotlin, Spring, Jackson and Bean Validation. */
class OptionalLibrariesTest {
  @Test
  void uploadsBuffersAndTheInProcessClientNeedNone() throws IOException {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !entry.matches(".*/(kotlin|spring|jackson|jakarta|hibernate)[^/]*jar"))
            .collect(Collectors.joining(File.pathSeparator));
    try (Child child = Child.java(List.of("-cp", classPath), Application.class)) {
      assertThat(child.awaitSuccess()).contains("joined tea, with no Kotlin and no Spring");
    }
  }

  static class Application {
    interface Joiner {
      Mono<String> join(ByteBuf first, Flux<String> rest);
    }

    public static void main(String[] arguments) {
      Joiner served = (first, rest) -> rest.reduce(first.toString(UTF_8), String::concat);
      String joined =
          RespServices.create()
              .inProcess(Joiner.class, served)
              .join(Unpooled.copiedBuffer("t", UTF_8), Flux.just("e", "a"))
              .block();
      if (ClassLoader.getSystemResource("kotlin/Unit.class") == null
          && ClassLoader.getSystemResource("org/springframework/core/Ordered.class") == null) {
        System.out.println("joined " + joined + ", with no Kotlin and no Spring");
      }
    }
  }
}
