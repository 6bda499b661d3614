package io.reactorrdma.service.internal.json;

import java.time.YearMonth;
import java.util.Date;
import java.util.Locale;
import java.util.function.Function;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/** The keys of maps that Jackson does not read back as it wrote them. */
final class Keys {
  private static final String MILLIS = "ms:";

  private Keys() {}

  static JacksonModule module() {
    return new SimpleModule(Keys.class.getName())
        // Jackson rounds to a double first, which can pick the wrong neighbour.
        .addKeyDeserializer(Float.class, new Parsed(Float::valueOf))
        // It writes a year past 9999 without the sign that it then demands.
        .addKeyDeserializer(
            YearMonth.class,
            new Parsed(key -> YearMonth.parse(key.matches("\\d{5,}-\\d\\d") ? "+" + key : key)))
        .addKeyDeserializer(Date.class, new AnyDate())
        .addKeySerializer(Locale.class, new LocaleKey());
  }

  private static final class Parsed extends KeyDeserializer {
    private final Function<String, Object> parser;

    Parsed(Function<String, Object> parser) {
      this.parser = parser;
    }

    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      return parser.apply(key);
    }
  }

  /** Writes for a typed peer, since the application's format may stop at seconds, or at days. */
  @SuppressWarnings("JavaUtilDate")
  static final class ExactDate extends ValueSerializer<Date> {
    @Override
    public void serialize(Date date, JsonGenerator json, SerializationContext context) {
      json.writeName(MILLIS + date.getTime());
    }
  }

  @SuppressWarnings("JavaUtilDate")
  private static final class AnyDate extends KeyDeserializer {
    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      return key.startsWith(MILLIS)
          ? new Date(Long.parseLong(key.substring(MILLIS.length())))
          : context.parseDate(key);
    }
  }

  /** The text of toString cannot be read back if the locale has a script or an extension. */
  private static final class LocaleKey extends ValueSerializer<Locale> {
    @Override
    public void serialize(Locale locale, JsonGenerator json, SerializationContext context) {
      boolean simple = locale.getScript().isEmpty() && !locale.hasExtensions();
      json.writeName(simple ? locale.toString() : locale.toLanguageTag());
    }
  }
}
