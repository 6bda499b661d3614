package io.reactorrdma.spring.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.lettuce.core.RedisClient;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Fails when an upgrade of Spring Data Redis or Lettuce changes what the starter reads. */
class PrivateFieldTest {
  private static final List<String> COPIED =
      List.of(
          "autoStartup",
          "clientConfiguration",
          "configuration",
          "convertPipelineAndTxResults",
          "eagerInitialization",
          "earlyStartup",
          "executor",
          "phase",
          "pipeliningFlushPolicy",
          "shareNativeConnection",
          "standaloneConfig",
          "validateConnection");

  private static final List<String> NOT_SETTINGS =
      List.of(
          "client",
          "clusterCommandExecutor",
          "connection",
          "connectionProvider",
          "lock",
          "log",
          "reactiveConnection",
          "reactiveConnectionProvider",
          "state");

  static List<PrivateField<?>> fields() {
    return PrivateField.ALL;
  }

  @ParameterizedTest
  @MethodSource("fields")
  void theLibraryStillHasTheField(PrivateField<?> field) {
    assertThat(field.find().getDeclaringClass()).as("%s", field).isEqualTo(field.owner());
  }

  @Test
  void aFieldThatIsGoneOrOfAnotherTypeIsNamedWithItsLibrary() {
    for (String name : List.of("renamed", "redisURI")) {
      assertThatIllegalStateException()
          .isThrownBy(new PrivateField<>("Lettuce", RedisClient.class, name, String.class)::find)
          .withMessageContainingAll("Lettuce", "RedisClient has no field '" + name + "'");
    }
  }

  @Test
  void theFactoryHasNoSettingThatTheCopyWouldLose() {
    assertThat(
            Stream.of(LettuceConnectionFactory.class.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .map(Field::getName)
                .filter(name -> !COPIED.contains(name) && !NOT_SETTINGS.contains(name)))
        .as(
            "New fields of Spring Data Redis's LettuceConnectionFactory, which RdmaConnectionFactory must copy if they are settings")
        .isEmpty();
  }
}
