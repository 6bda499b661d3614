package io.reactorrdma.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.RdmaSettings;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SettingsPropertiesTest {
  @Test
  void everySettingHasAProperty() {
    assertThat(
            Stream.of(SettingsProperties.class.getRecordComponents())
                .map(RecordComponent::getName)
                .map(
                    name ->
                        "with" + name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1)))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(RdmaSettings.class.getMethods())
                .map(Method::getName)
                .filter(name -> name.startsWith("with"))
                .toList());
  }
}
