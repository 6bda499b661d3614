package io.reactorrdma.simulation;

import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Ticker;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * One thread that plays every thread and device, in an order that only the seed decides. Its clock
 * stands still unless it is moved, so no timer can hide a stall.
 */
final class World implements Ticker {
  private static final int MAX_STEPS = 2_000_000;

  /** Something that acts by itself. {@code pace} is its share of the turns. */
  private record Actor(BooleanSupplier ready, Runnable step, int pace, boolean device) {}

  final Random random;

  /** How many blocks a bulk lane may have posted or unread. */
  int mostLaneBlocks;

  final Set<Situation> met = EnumSet.noneOf(Situation.class);
  SimLoop current;

  /** The one listener on TCP. */
  SimSocket.Listener tcpListener;

  /** The buffers that posted sends name, and that the device has yet to read. */
  final IdentityHashMap<ByteBuf, Integer> unread = new IdentityHashMap<>();

  private final List<Actor> actors = new ArrayList<>();
  private AssertionError firstFinding;
  private long nowNs;
  private int steps;
  private int serial;
  private long trace;

  World(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  boolean oneIn(int n) {
    return random.nextInt(n) == 0;
  }

  int oneOf(int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  void note(Situation situation, boolean holds) {
    if (holds) {
      met.add(situation);
    }
  }

  boolean isBeingRead(ByteBuf buffer) {
    return unread.containsKey(buffer);
  }

  int nextSerial() {
    return ++serial;
  }

  void addThread(BooleanSupplier ready, Runnable step) {
    actors.add(new Actor(ready, step, oneOf(1, 8, 8, 64), false));
  }

  /** Adds an actor that runs no product code, and so can also act in the middle of a verb. */
  void addDevicePart(BooleanSupplier ready, Runnable step) {
    actors.add(new Actor(ready, step, oneOf(1, 8, 8, 64), true));
  }

  /** Called between two verbs of one thread, where a real device does not wait either. */
  void letDevicesAct() {
    while (oneIn(2) && step(true)) {}
  }

  private boolean step(boolean devicesOnly) {
    Actor chosen = null;
    int total = 0;
    for (int i = 0; i < actors.size(); i++) {
      Actor actor = actors.get(i);
      if ((actor.device || !devicesOnly) && actor.ready.getAsBoolean()) {
        total += actor.pace;
        chosen = random.nextInt(total) < actor.pace ? actor : chosen;
      }
    }
    if (chosen != null) {
      trace = 31 * trace + total + chosen.pace;
      chosen.step.run();
    }
    return chosen != null;
  }

  /** Runs until nothing is left to do but wait for a timer. */
  void settle() {
    while (firstFinding == null && step(false)) {
      check(++steps < MAX_STEPS, "it is busy for ever");
    }
    throwFinding();
  }

  void advance(long ms) {
    nowNs += TimeUnit.MILLISECONDS.toNanos(ms);
  }

  /** Keeps the finding instead of throwing it, since the product would catch it. */
  void check(boolean holds, String otherwise) {
    if (!holds) {
      found(new AssertionError(otherwise));
    }
  }

  void found(AssertionError finding) {
    firstFinding = firstFinding == null ? finding : firstFinding;
  }

  void throwFinding() {
    if (firstFinding != null) {
      throw firstFinding;
    }
  }

  /** Returns a digest of the order of all steps so far. */
  long trace() {
    return trace;
  }

  @Override
  public long initialNanoTime() {
    return 0;
  }

  @Override
  public long nanoTime() {
    return nowNs;
  }

  @Override
  public void sleep(long delay, TimeUnit unit) {
    check(false, "a loop slept");
  }
}
