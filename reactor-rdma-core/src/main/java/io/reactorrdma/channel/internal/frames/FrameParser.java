package io.reactorrdma.channel.internal.frames;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.connection.internal.RejectReason;
import java.io.IOException;
import java.net.ProtocolException;

/**
 * Turns a socket's bytes into {@link Frames}, however they are split. It passes data on as it comes
 * and copies none, so it never holds more than one control frame. After it has thrown, it must not
 * be used again.
 */
public final class FrameParser {
  private static final byte[] NO_BODY = {};

  private final Frames.Sink sink;
  private int header;
  private int headerBytes;
  private int left;
  private byte[] body = NO_BODY;

  public FrameParser(Frames.Sink sink) {
    this.sink = sink;
  }

  /** Returns whether a frame has begun and not ended. */
  public boolean isInsideFrame() {
    return headerBytes > 0;
  }

  /** Reads all of a buffer, and releases it. */
  public void read(ByteBuf in) throws IOException {
    boolean passedOn = false;
    try {
      while (!passedOn && in.isReadable()) {
        if (headerBytes < Frames.HEADER_BYTES) {
          readHeader(in);
        } else if (header >>> 24 == Frames.DATA) {
          int length = Math.min(left, in.readableBytes());
          count(length);
          // A handler may write to a buffer that is no slice, so no slice of it may be in use.
          passedOn = length == in.readableBytes() && in.refCnt() == 1;
          sink.onData(passedOn ? in : in.readRetainedSlice(length));
        } else {
          readBody(in);
        }
      }
    } finally {
      if (!passedOn) {
        in.release();
      }
    }
  }

  private void count(int bytes) {
    left -= bytes;
    headerBytes = left == 0 ? 0 : headerBytes;
  }

  private void readHeader(ByteBuf in) throws IOException {
    header = header << 8 | in.readUnsignedByte();
    if (++headerBytes < Frames.HEADER_BYTES) {
      return;
    }
    int type = header >>> 24;
    left = header & Frames.MOST_DATA_BYTES;
    boolean fits =
        switch (type) {
          case Frames.DATA -> left > 0;
          case Frames.WANT -> left == 0;
          case Frames.OFFER, Frames.DECLINE -> left <= Frames.MOST_CONTROL_BYTES;
          case Frames.ONTO, Frames.END -> left == 8;
          case Frames.BACK -> left == 9;
          default -> false;
        };
    if (!fits) {
      throw new ProtocolException("a frame of type %d and %d bytes".formatted(type, left));
    }
    if (type != Frames.DATA) {
      body = new byte[left];
      readBody(in);
    }
  }

  private void readBody(ByteBuf in) throws IOException {
    int length = Math.min(left, in.readableBytes());
    in.readBytes(body, body.length - left, length);
    count(length);
    if (left > 0) {
      return;
    }
    ByteBuf fields = Unpooled.wrappedBuffer(body);
    switch (header >>> 24) {
      case Frames.WANT -> sink.onWant();
      case Frames.OFFER -> sink.onOffer(Offer.read(fields));
      case Frames.DECLINE -> sink.onDecline(RejectReason.decode(body));
      case Frames.ONTO -> sink.onOnto(offset(fields));
      case Frames.BACK -> sink.onBack(offset(fields), why(fields));
      default -> sink.onEnd(offset(fields));
    }
  }

  private static long offset(ByteBuf fields) throws ProtocolException {
    long offset = fields.readLong();
    if (offset < 0) {
      throw new ProtocolException("a negative offset");
    }
    return offset;
  }

  private static Frames.Why why(ByteBuf fields) throws ProtocolException {
    int code = fields.readUnsignedByte();
    if (code >= Frames.WHYS.size()) {
      throw new ProtocolException("an unknown reason for leaving RDMA");
    }
    return Frames.WHYS.get(code);
  }
}
