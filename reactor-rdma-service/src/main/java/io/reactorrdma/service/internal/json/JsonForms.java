package io.reactorrdma.service.internal.json;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.FormCodec;
import io.reactorrdma.service.internal.form.HeapBudget;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/**
 * The codec behind {@code JsonCodec}. Thread-safe.
 *
 * <p>It makes two mappers from the application's. The plain one reads everything, and writes for
 * stock clients as the application would. The exact one writes for typed peers, and leaves out
 * every setting that loses a part of a value.
 */
public final class JsonForms implements FormCodec {
  private final JsonMapper plain;
  private final JsonMapper exact;
  private final JsonTypes types;
  private final Guards guards;
  private final Map<Type, Word> written = new ConcurrentHashMap<>();
  private final Map<Type, Word> read = new ConcurrentHashMap<>();

  public JsonForms(JsonMapper application) {
    plain =
        NoClassNames.applyTo(application.rebuild())
            .addModules(Tags.module(), Keys.module())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(
                DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                DateTimeFeature.NORMALIZE_DESERIALIZED_ZONE_ID,
                DateTimeFeature.TRUNCATE_TO_MSECS_ON_READ)
            .build();
    types = new JsonTypes(plain);
    guards = new Guards(types, plain.getTypeFactory());
    exact =
        plain
            .rebuild()
            .addModule(new ExactModule(guards))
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
            // The application's format of dates may stop at seconds, or at days.
            .withConfigOverride(
                Date.class,
                date -> date.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER)))
            .build();
  }

  @Override
  public boolean supports(Type type) {
    Class<?> raw = Types.raw(type);
    return raw == byte[].class
        || (JdkTypes.mayStandAlone(raw) && Types.elements(type).stream().allMatch(this::supports));
  }

  @Override
  public Word formOf(Type type, Use use) {
    JavaType declared = plain.constructType(type);
    return new JsonForm(declared, types.survey(declared, use), guards.of(declared), plain, exact);
  }

  @Override
  public byte[] encode(Object value, Type type) throws IOException {
    try {
      return written.computeIfAbsent(type, each -> formOf(each, Use.WRITE)).toWord(value, true);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public @Nullable Object decode(byte[] bytes, Type type) throws IOException {
    try {
      return read.computeIfAbsent(type, each -> formOf(each, Use.READ))
          .fromWholeReply(RespValue.bulk(bytes));
    } catch (IllegalArgumentException | HeapBudget.Exceeded e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static final class ExactModule extends SimpleModule {
    private static final long serialVersionUID = 1L;

    ExactModule(Guards guards) {
      super(ExactModule.class.getName());
      setSerializerModifier(GuardedProperty.modifier(guards));
      addKeySerializer(Date.class, new Keys.ExactDate());
    }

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
