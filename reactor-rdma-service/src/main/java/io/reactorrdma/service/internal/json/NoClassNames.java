package io.reactorrdma.service.internal.json;

import tools.jackson.core.JsonParser;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;

/** Shuts each way in which JSON could make Jackson load a class by its name. */
final class NoClassNames extends PolymorphicTypeValidator.Base {
  private static final long serialVersionUID = 1L;
  private static final String REFUSAL = "a value cannot name a class";

  private NoClassNames() {}

  static JsonMapper.Builder applyTo(JsonMapper.Builder mapper) {
    return mapper
        .deactivateDefaultTyping()
        .polymorphicTypeValidator(new NoClassNames())
        .addModule(
            new SimpleModule(NoClassNames.class.getName())
                .addDeserializer(Class.class, new RefusedValue<>())
                .addDeserializer(JavaType.class, new RefusedValue<>())
                .addKeyDeserializer(Class.class, new RefusedKey()));
  }

  @Override
  public Validity validateSubClassName(DatabindContext context, JavaType base, String name) {
    return Validity.DENIED;
  }

  private static final class RefusedValue<T> extends ValueDeserializer<T> {
    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) {
      return context.reportInputMismatch(this, REFUSAL);
    }
  }

  private static final class RefusedKey extends KeyDeserializer {
    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      return context.reportInputMismatch(Class.class, REFUSAL);
    }
  }
}
