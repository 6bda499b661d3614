package io.reactorrdma.service.internal.json;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.YearMonth;
import java.util.Date;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;

/** Makes three mappers from the application's. */
final class Mappers {
  private static final String NO_CLASS = "a value cannot name a class";

  /** Starts a key that is a Date, for a typed peer. */
  private static final String MILLIS = "ms:";

  private Mappers() {}

  /**
   * Returns the one that reads and writes for stock clients as the application would. It shuts each
   * way in which JSON could make Jackson load a class by its name.
   */
  @SuppressWarnings("JavaUtilDate")
  static JsonMapper plain(JsonMapper application) {
    SimpleModule module =
        new SimpleModule(Mappers.class.getName())
            .setDeserializerModifier(new Tags.Modifier())
            .addDeserializer(Class.class, new Refused<>())
            .addDeserializer(JavaType.class, new Refused<>())
            .addKeyDeserializer(
                Class.class,
                keyReader((key, context) -> context.reportInputMismatch(Class.class, NO_CLASS)))
            // Jackson rounds to a double first, which can pick the wrong neighbour.
            .addKeyDeserializer(Float.class, keyReader((key, context) -> Float.valueOf(key)))
            // It writes a year past 9999 without the sign that it then demands.
            .addKeyDeserializer(
                YearMonth.class,
                keyReader(
                    (key, context) ->
                        YearMonth.parse(key.matches("\\d{5,}-\\d\\d") ? "+" + key : key)))
            .addKeyDeserializer(Date.class, keyReader(Mappers::dateKey))
            .addKeySerializer(Locale.class, keyWriter(Mappers::localeKey));
    return application
        .rebuild()
        .deactivateDefaultTyping()
        .polymorphicTypeValidator(new NoClassNames())
        .addModule(module)
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
        .disable(
            DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
            DateTimeFeature.NORMALIZE_DESERIALIZED_ZONE_ID,
            DateTimeFeature.TRUNCATE_TO_MSECS_ON_READ)
        .build();
  }

  /** Returns the one that reads for typed peers, whose records may have more fields or fewer. */
  static JsonMapper tolerant(JsonMapper plain) {
    return plain
        .rebuild()
        .addModule(
            new SimpleModule(ZeroIfAbsent.class.getName())
                .setDeserializerModifier(new Primitives()))
        .disable(
            DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
            DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
            DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
        .build();
  }

  /** Returns the one that writes for typed peers, with no setting that loses a part of a value. */
  @SuppressWarnings("JavaUtilDate")
  static JsonMapper exact(JsonMapper plain, Guards guards) {
    return plain
        .rebuild()
        .addModule(
            new ExactModule()
                .setSerializerModifier(guards)
                .addKeySerializer(Date.class, keyWriter(date -> MILLIS + date.getTime())))
        .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
        .disable(
            DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE,
            DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS,
            DateTimeFeature.WRITE_DURATIONS_AS_TIMESTAMPS,
            DateTimeFeature.TRUNCATE_TO_MSECS_ON_WRITE)
        // An escape is the only way to write half of a surrogate pair.
        .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
        .disable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
        .enable(SerializationFeature.WRITE_EMPTY_JSON_ARRAYS)
        .changeDefaultPropertyInclusion(usual -> JsonInclude.Value.ALL_ALWAYS)
        // The application's format of dates, in keys too, may stop at seconds, or at days.
        .withConfigOverride(
            Date.class, date -> date.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER)))
        .build();
  }

  @SuppressWarnings("JavaUtilDate")
  private static Date dateKey(String key, DeserializationContext context) {
    return key.startsWith(MILLIS)
        ? new Date(Long.parseLong(key.substring(MILLIS.length())))
        : context.parseDate(key);
  }

  /** The text of toString cannot be read back if the locale has a script or an extension. */
  private static String localeKey(Locale locale) {
    boolean simple = locale.getScript().isEmpty() && !locale.hasExtensions();
    return simple ? locale.toString() : locale.toLanguageTag();
  }

  private static KeyDeserializer keyReader(
      BiFunction<String, DeserializationContext, Object> parser) {
    return new KeyDeserializer() {
      @Override
      public Object deserializeKey(String key, DeserializationContext context) {
        return parser.apply(key, context);
      }
    };
  }

  private static <T> ValueSerializer<T> keyWriter(Function<T, String> text) {
    return new ValueSerializer<>() {
      @Override
      public void serialize(T key, JsonGenerator json, SerializationContext context) {
        json.writeName(text.apply(key));
      }
    };
  }

  private static final class Refused<T> extends ValueDeserializer<T> {
    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) {
      return context.reportInputMismatch(this, NO_CLASS);
    }
  }

  private static final class Primitives extends ValueDeserializerModifier {
    private static final long serialVersionUID = 1L;

    @Override
    public ValueDeserializer<?> modifyDeserializer(
        DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> usual) {
      return bean.getType().isPrimitive() ? new ZeroIfAbsent(usual) : usual;
    }
  }

  /** Jackson's own setting for this would also turn a null that was sent into 0. */
  private static final class ZeroIfAbsent extends DelegatingDeserializer {
    ZeroIfAbsent(ValueDeserializer<?> usual) {
      super(usual);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
      return new ZeroIfAbsent(usual);
    }

    @Override
    public Object getAbsentValue(DeserializationContext context) {
      return getEmptyValue(context);
    }
  }

  private static final class NoClassNames extends PolymorphicTypeValidator.Base {
    private static final long serialVersionUID = 1L;

    @Override
    public Validity validateSubClassName(DatabindContext context, JavaType base, String name) {
      return Validity.DENIED;
    }
  }

  private static final class ExactModule extends SimpleModule {
    private static final long serialVersionUID = 1L;

    @Override
    public void setupModule(SetupContext context) {
      super.setupModule(context);
      context.insertAnnotationIntrospector(new EveryValue());
    }
  }

  private static final class EveryValue extends NopAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    /** An empty value that is left out would arrive as null, and a null as the bean's default. */
    @Override
    public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated annotated) {
      return JsonInclude.Value.ALL_ALWAYS;
    }

    /** The entries behind {@code @JsonAnyGetter} are no property, and so have no guard. */
    @Override
    public @Nullable Object findContentSerializer(MapperConfig<?> config, Annotated annotated) {
      boolean untyped =
          annotated.hasAnnotation(JsonAnyGetter.class)
              && !annotated.hasAnnotation(JsonSerialize.class)
              && annotated.getType().isMapLikeType()
              && annotated.getType().getContentType().isJavaLangObject();
      return untyped ? new Tags.Writer() : null;
    }
  }
}
