package io.reactorrdma.spring.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.endpoint.RdmaSettings;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

class SettingsPropertiesTest {
  private static RdmaSettings bound(Map<String, String> properties) {
    return new Binder(new MapConfigurationPropertySource(properties))
        .bindOrCreate("settings", SettingsProperties.class)
        .toSettings();
  }

  @Test
  void aFabricsSettingsAreProperties() {
    assertThat(bound(Map.of("settings.dscp", "26", "settings.ack-timeout", "67ms")))
        .isEqualTo(
            RdmaSettings.defaults().withTrafficClass(104).withAckTimeout(Duration.ofMillis(67)));
    assertThatThrownBy(() -> bound(Map.of("settings.dscp", "26", "settings.traffic-class", "26")))
        .hasMessageContaining("traffic-class is 26, which means DSCP 6");
  }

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
