package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/** Copies a stream's messages, on one thread, to as many other buffers. Takes their size. */
public final class Memcpy {
  private Memcpy() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Cargo cargo = new Cargo(Integer.parseInt(arguments[0]));
          List<ByteBuf> from = cargo.messages(Unpooled::directBuffer);
          List<ByteBuf> to = cargo.messages(Unpooled::directBuffer);
          return (endNs, variant) -> {
            Tally tally = new Tally();
            do {
              int next = (int) (tally.operations++ % Cargo.MESSAGES);
              to.get(next).setBytes(0, from.get(next), 0, cargo.messageBytes);
            } while (System.nanoTime() - endNs < 0);
            return tally;
          };
        });
  }
}
