package io.reactorrdma.benchmarks.programs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An application's threads, which have messages echoed by clients that they take in turn. A variant
 * is {@code BYTES GAP_US CALLERS CLIENTS}.
 */
final class Callers implements Rounds.Load {
  /** A library's client, with connections of its own. */
  interface Echo {
    /** Returns a call that sends these bytes, and checks the reply. */
    Caller.Call of(byte[] message);

    void close();
  }

  private final Callable<Echo> opener;
  private final List<Echo> clients = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Callers(Callable<Echo> opener) {
    this.opener = opener;
  }

  @Override
  public Tally run(long endNs, String variant) throws Exception {
    String[] words = variant.split(" ", -1);
    byte[] message = Caller.payload(Integer.parseInt(words[0]));
    resize(Integer.parseInt(words[3]), message);
    List<Caller.Call> calls = clients.stream().map(client -> client.of(message)).toList();
    AtomicInteger turn = new AtomicInteger();
    Caller.Call next = () -> calls.get(Math.floorMod(turn.getAndIncrement(), calls.size())).run();
    Callable<Tally> caller = () -> Caller.run(endNs, Long.parseLong(words[1]), next);
    Tally all = new Tally();
    for (Future<Tally> one :
        threads.invokeAll(Collections.nCopies(Integer.parseInt(words[2]), caller))) {
      all.add(one.get());
    }
    return all;
  }

  private void resize(int count, byte[] message) throws Exception {
    while (clients.size() > count) {
      clients.remove(clients.size() - 1).close();
    }
    while (clients.size() < count) {
      Echo client = opener.call();
      client.of(message).run();
      clients.add(client);
    }
  }
}
