package io.reactorrdma.service.internal.form;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBuffer;
import org.springframework.core.io.buffer.NettyDataBuffer;
import org.springframework.core.io.buffer.NettyDataBufferFactory;

/**
 * A type of buffer, whose bytes travel with no copy. To a peer it is a {@code byte[]}. A wrapper
 * shares the memory and the reference count of what it wraps. Immutable.
 */
public class Buffers {
  private static final Buffers NETTY = new Buffers();

  private Buffers() {}

  /** Returns null if a type is no buffer. Spring is loaded only for its own. */
  public static @Nullable Buffers of(Type type) {
    Class<?> raw = Types.raw(type);
    if (raw.getName().equals("org.springframework.core.io.buffer.DataBuffer")) {
      return Springs.create();
    }
    return raw == ByteBuf.class ? NETTY : null;
  }

  /** Returns the refusal of a holder that drops its value silently when it is cancelled. */
  public static IllegalArgumentException couldLeak() {
    return new IllegalArgumentException(
        "A buffer would leak if its call were cancelled. Use a Mono or a Flux of it, or a byte[]");
  }

  public Object wrap(ByteBuf buffer) {
    return buffer;
  }

  /** Returns a value's readable bytes, which are good for as long as the value is. */
  public ByteBuf unwrap(Object value) {
    return (ByteBuf) value;
  }

  /** Returns a value's readable bytes, and moves the caller's reference to them. */
  public ByteBuf take(Object value) {
    return (ByteBuf) value;
  }

  /** Releases a value that an operator has dropped, if it is a buffer of this type. */
  public void discard(Object value) {
    if (value instanceof ByteBuf buffer && buffer.refCnt() > 0) {
      buffer.release();
    }
  }

  private static final class Springs extends Buffers {
    private final NettyDataBufferFactory factory =
        new NettyDataBufferFactory(ByteBufAllocator.DEFAULT);

    static Buffers create() {
      return new Springs();
    }

    @Override
    public Object wrap(ByteBuf buffer) {
      return factory.wrap(buffer);
    }

    @Override
    public ByteBuf unwrap(Object value) {
      if (value instanceof DefaultDataBuffer plain) {
        ByteBuffer whole = plain.getNativeBuffer().duplicate().clear();
        return Unpooled.wrappedBuffer(whole.slice(plain.readPosition(), plain.readableByteCount()));
      }
      return NettyDataBufferFactory.toByteBuf((DataBuffer) value);
    }

    @Override
    public ByteBuf take(Object value) {
      ByteBuf bytes = unwrap(value);
      // Any other kind has no count, or has been copied.
      if (!(value instanceof NettyDataBuffer)) {
        DataBufferUtils.release((DataBuffer) value);
      }
      return bytes;
    }

    @Override
    public void discard(Object value) {
      if (value instanceof DataBuffer buffer) {
        DataBufferUtils.release(buffer);
      }
      super.discard(value);
    }
  }
}
