package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import org.jspecify.annotations.Nullable;

/** No result, which is the reply OK. Immutable. */
final class VoidForm extends Form {
  VoidForm() {
    super(Shape.NOTHING);
  }

  @Override
  public RespValue toReply(@Nullable Object value, boolean typed) {
    return RespValue.ok();
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    return RespValue.ok();
  }

  @Override
  protected @Nullable Object read(RespValue reply) {
    return null;
  }
}
