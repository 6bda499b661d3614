package io.reactorrdma.benchmarks.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/**
 * Keeps a number of commands in flight on one connection, and checks each reply. Takes {@code ours}
 * or {@code lettuce}, the host, the port and the password. A variant is such as {@code GET 64}.
 */
public final class CacheClient implements Rounds.Load {
  private static final int KEYS = 1024;

  private final byte[][] keys = new byte[KEYS][];
  private final byte[][] values = new byte[KEYS][];
  private final Commands commands;

  private CacheClient(Commands commands) throws InterruptedException {
    this.commands = commands;
    Arrays.setAll(keys, i -> "key:%012d".formatted(i).getBytes(UTF_8));
    Arrays.setAll(values, i -> "%064d".formatted(i).getBytes(UTF_8));
    // A slot starts at the key of its own number, so this stores them all.
    run(System.nanoTime(), "SET " + KEYS);
  }

  public static void main(String[] arguments) {
    String host = arguments[1];
    int port = Integer.parseInt(arguments[2]);
    Rounds.follow(
        () ->
            new CacheClient(
                arguments[0].equals("ours")
                    ? new OurCommands(host, port, arguments[3])
                    : new LettuceCommands(host, port, arguments[3])));
  }

  @Override
  public Tally run(long endNs, String variant) throws InterruptedException {
    String[] words = variant.split(" ", 2);
    int depth = Integer.parseInt(words[1]);
    Round round = new Round(words[0].equals("GET"), endNs, new Tally(), new CountDownLatch(depth));
    commands
        .loop()
        .execute(
            () -> {
              for (int i = 0; i < depth; i++) {
                new Slot(round, i).send(System.nanoTime());
              }
            });
    round.done.await();
    return round.tally;
  }

  private record Round(boolean gets, long endNs, Tally tally, CountDownLatch done) {}

  /** Sends its next command when the last is answered. Owned by the connection's loop. */
  private final class Slot {
    private final Round round;
    private int key;
    private long sentNs;
    private final Consumer<byte[]> onValue = this::onValue;
    private final Consumer<String> onStatus = this::onStatus;

    Slot(Round round, int firstKey) {
      this.round = round;
      this.key = firstKey;
    }

    void send(long nowNs) {
      sentNs = nowNs;
      if (round.gets) {
        commands.get(keys[key], onValue);
      } else {
        commands.set(keys[key], values[key], onStatus);
      }
    }

    private void onValue(byte[] value) {
      answered(Arrays.equals(value, values[key]));
    }

    private void onStatus(String status) {
      answered("OK".equals(status));
    }

    private void answered(boolean right) {
      if (!right) {
        Rounds.fail(new IllegalStateException("The reply for key " + key + " is wrong"));
      }
      long nowNs = System.nanoTime();
      round.tally.record(nowNs - sentNs);
      key = (key + 1) % KEYS;
      if (nowNs - round.endNs < 0) {
        send(nowNs);
      } else {
        round.done.countDown();
      }
    }
  }
}
