package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import org.jspecify.annotations.Nullable;

/** A {@link RespValue}, which is its own reply. Immutable. */
final class RawForm extends Form {
  private final Class<?> type;

  RawForm(Class<?> type) {
    super(Shape.ANY);
    this.type = type;
  }

  @Override
  public @Nullable Object fromReply(RespValue reply) {
    return reply.isNil() && !type.isInstance(reply) ? null : read(reply);
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    return (RespValue) value;
  }

  @Override
  protected Object read(RespValue reply) {
    return type.cast(reply);
  }
}
