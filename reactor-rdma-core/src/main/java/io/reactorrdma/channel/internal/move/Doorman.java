package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.channel.internal.frames.Greeting.Verdict;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.Loops;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at an accepted socket's first bytes, and then leaves its pipeline. It reads them whatever
 * the demand, and holds no write back, so a protocol in which the server speaks first is not
 * delayed. Owned by the socket's loop.
 */
public final class Doorman extends ChannelDuplexHandler {
  private static final Logger log = LoggerFactory.getLogger(Doorman.class);

  /** How long the rest of a greeting may take, and how long a close waits for one. */
  private static final int PATIENCE_SECONDS = 2;

  private final Carrier.Owner owner;
  private final Consumer<Greeting> onGreeting;
  private Verdict verdict = Verdict.UNDECIDED;
  private boolean written;
  private @Nullable ByteBuf held;
  private @Nullable Future<?> timer;

  /** {@code onGreeting} puts in the pipeline what takes the bytes after the greeting. */
  public Doorman(Carrier.Owner owner, Consumer<Greeting> onGreeting) {
    this.owner = owner;
    this.onGreeting = onGreeting;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    context.fireChannelActive().read();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    ByteBuf all =
        held == null
            ? bytes
            : ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(context.alloc(), held, bytes);
    held = all;
    if (verdict == Verdict.OTHER) {
      stepAside(context); // A socket reads without demand only at its end.
      return;
    }
    verdict = Greeting.judge(all);
    switch (verdict) {
      case OTHER -> deliverOnDemand(context);
      case COMPLETE -> admit(context, all);
      default -> {
        if (timer == null) {
          timer =
              context
                  .executor()
                  .schedule(() -> giveUp(context), PATIENCE_SECONDS, TimeUnit.SECONDS);
        }
        context.read();
      }
    }
  }

  private void admit(ChannelHandlerContext context, ByteBuf bytes) {
    Greeting greeting;
    try {
      greeting = Greeting.read(bytes);
    } catch (IOException bad) {
      refuse(context, Text.reason(bad));
      return;
    }
    onGreeting.accept(greeting);
    stepAside(context);
  }

  private void giveUp(ChannelHandlerContext context) {
    if (verdict == Verdict.BEGUN) {
      refuse(context, "it is incomplete");
    } else if (verdict == Verdict.UNDECIDED) {
      verdict = Verdict.OTHER;
      deliverLater(context);
    }
  }

  private void refuse(ChannelHandlerContext context, String why) {
    log.debug("Refusing the greeting of {}: {}", context.channel().remoteAddress(), why);
    drop();
    context.close();
  }

  private boolean deliverOnDemand(ChannelHandlerContext context) {
    boolean wanted = !context.isRemoved() && owner.takeDemand();
    if (wanted) {
      stepAside(context);
    }
    return wanted;
  }

  @Override
  public void read(ChannelHandlerContext context) {
    if (verdict == Verdict.OTHER) {
      deliverLater(context);
    } else {
      context.read();
    }
  }

  private void deliverLater(ChannelHandlerContext context) {
    Loops.offer(
        context.channel().eventLoop(),
        () -> {
          if (deliverOnDemand(context)) {
            context.fireChannelReadComplete();
          }
        });
  }

  private void stepAside(ChannelHandlerContext context) {
    ByteBuf bytes = held;
    held = null;
    context.pipeline().remove(this);
    if (bytes != null && bytes.isReadable()) {
      context.fireChannelRead(bytes);
    } else if (bytes != null) {
      bytes.release();
    }
  }

  /** The application has been given nothing yet. */
  @Override
  public void channelReadComplete(ChannelHandlerContext context) {}

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      atEnd(context);
    }
    context.fireUserEventTriggered(event);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    atEnd(context);
    context.fireChannelInactive();
  }

  private void atEnd(ChannelHandlerContext context) {
    if (verdict == Verdict.BEGUN) {
      refuse(context, "it is incomplete");
    } else if (held != null) {
      stepAside(context);
      context.fireChannelReadComplete();
    }
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    written = true;
    context.write(message, promise);
  }

  @Override
  public void close(ChannelHandlerContext context, ChannelPromise promise) {
    Integer linger = context.channel().config().getOption(ChannelOption.SO_LINGER);
    if (verdict == Verdict.OTHER || Integer.valueOf(0).equals(linger)) {
      context.close(promise);
    } else {
      Duration patience = Duration.ofSeconds(written ? PATIENCE_SECONDS : 0);
      Linger.close((DuplexChannel) context.channel(), PATIENCE_SECONDS, patience)
          .addListener(delivered -> promise.trySuccess());
    }
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    drop();
  }

  private void drop() {
    if (timer != null) {
      timer.cancel(false);
    }
    if (held != null) {
      held.release();
      held = null;
    }
  }
}
