package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An Optional, as its content or a null reply. Immutable. */
final class OptionalForm extends Form {
  /** Tells a typed caller that there is not even an empty Optional, as after an empty Mono. */
  private static final RespValue NONE = RespValue.simple("reactor.none");

  private final Form content;

  OptionalForm(Form content) {
    super(content.shape());
    this.content = content;
  }

  static boolean isNone(RespValue reply) {
    return NONE.equals(reply);
  }

  @Override
  public RespValue toReply(@Nullable Object value, boolean typed) {
    return value == null && typed ? NONE : super.toReply(value, typed);
  }

  @Override
  public @Nullable Object fromReply(RespValue reply) throws IOException {
    return isNone(reply) ? null : read(reply);
  }

  @Override
  public long heapBytes(RespValue reply, boolean alone) {
    return content.heapBytes(reply, alone);
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    return content.toReply(((Optional<?>) value).orElse(null), typed);
  }

  @Override
  protected Object read(RespValue reply) throws IOException {
    return Optional.ofNullable(reply.isNil() ? null : content.fromReply(reply));
  }
}
