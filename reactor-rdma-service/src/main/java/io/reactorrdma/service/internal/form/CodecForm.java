package io.reactorrdma.service.internal.form;

import io.reactorrdma.service.RespCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** The bytes of a user's codec, of which only the type's name is known. Immutable. */
final class CodecForm extends Word {
  private final RespCodec codec;
  private final Type type;

  CodecForm(RespCodec codec, Type type) {
    super(Shape.of(Types.name(type) + " from a codec"));
    this.codec = codec;
    this.type = type;
  }

  @Override
  public byte[] toWord(Object value, boolean typed) {
    try {
      return codec.encode(value, type);
    } catch (IOException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  @Override
  public @Nullable Object fromWord(byte[] word, boolean typed) throws IOException {
    return codec.decode(word, type);
  }
}
