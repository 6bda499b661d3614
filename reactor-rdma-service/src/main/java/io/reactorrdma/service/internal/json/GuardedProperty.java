package io.reactorrdma.service.internal.json;

import io.reactorrdma.service.internal.json.Guards.Guard;
import java.util.List;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;

/** A property of a record or a bean, whose value passes its type's {@link Guard} first. */
final class GuardedProperty extends BeanPropertyWriter {
  private final Guard guard;

  private GuardedProperty(BeanPropertyWriter usual, PropertyName name, Guard guard) {
    super(usual, name);
    this.guard = guard;
  }

  /** Returns what puts these in the place of Jackson's own properties, where one is needed. */
  static ValueSerializerModifier modifier(Guards guards) {
    return new ValueSerializerModifier() {
      private static final long serialVersionUID = 1L;

      @Override
      public List<BeanPropertyWriter> changeProperties(
          SerializationConfig config, BeanDescription.Supplier bean, List<BeanPropertyWriter> all) {
        all.replaceAll(
            usual -> {
              boolean ordinary =
                  usual.getClass() == BeanPropertyWriter.class && !JsonTypes.isCustomized(usual);
              Guard guard = ordinary ? guards.of(usual.getType()) : null;
              return guard == null ? usual : new GuardedProperty(usual, usual.getFullName(), guard);
            });
        return all;
      }
    };
  }

  @Override
  protected BeanPropertyWriter _new(PropertyName name) {
    return new GuardedProperty(this, name, guard);
  }

  @Override
  public void serializeAsProperty(Object bean, JsonGenerator json, SerializationContext context)
      throws Exception {
    Object guarded = guard.apply(get(bean));
    if (guarded == null || !guard.copies()) {
      super.serializeAsProperty(bean, json, context);
      return;
    }
    json.writeName(getSerializedName());
    if (guard.written().isJavaLangObject()) {
      context.writeValue(json, guarded);
    } else {
      context
          .findPrimaryPropertySerializer(guard.written(), this)
          .serialize(guarded, json, context);
    }
  }
}
