package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** {@code serve} beside valkey-server with millions of small keys, both loaded over TCP. */
final class CacheSizeBenchmarks {
  /** Starts one of the two servers with a {@code maxmemory}. */
  private interface Starter {
    CacheServer start(Rig rig, long maxMemoryBytes) throws IOException, InterruptedException;
  }

  private static final int VALUE_BYTES = 24;
  private static final String SET = "-t set -d " + VALUE_BYTES + " -c 50 -P 16";

  /** About what a key takes in either server. Its name, from valkey-benchmark, is 16 bytes. */
  private static final int KEY_BYTES = 64;

  /** Valkey counts its own start and its clients' buffers against {@code maxmemory}. */
  private static final int LEAST_MEMORY_BYTES = 4 << 20;

  private final Rig rig;
  private final Path tools;
  private final long keys;

  CacheSizeBenchmarks(Rig rig) throws IOException, InterruptedException {
    this.rig = rig;
    this.tools = ValkeyBenchmark.folder(rig);
    String count = System.getenv().getOrDefault("CACHE_KEYS", "5000000");
    if (!count.matches("[1-9][0-9]{3,7}")) {
      throw new IOException("CACHE_KEYS must be from 1000 to 99999999, not '" + count + "'");
    }
    this.keys = Long.parseLong(count);
  }

  List<Comparison> fill() {
    Contender ours = filling("serve", CacheSizeBenchmarks::ours);
    Contender valkey = filling("valkey-server", CacheSizeBenchmarks::valkey);
    String work = String.format(Locale.ROOT, "%,d keys of %d-byte values", keys, VALUE_BYTES);
    return List.of(
        Comparison.within(work, Metric.RESIDENT, ours, valkey, 1.5),
        Comparison.within(
            "Another client's PING while they go in", Metric.LONGEST_WAIT, ours, valkey, 2));
  }

  List<Comparison> evict() throws IOException, InterruptedException {
    return List.of(
        Comparison.higher(
            "`valkey-benchmark " + SET + "` of new keys, evicting",
            Metric.RATE,
            evicting(CacheSizeBenchmarks::ours),
            evicting(CacheSizeBenchmarks::valkey),
            1));
  }

  /** Each round has a new server, so the JVM's own growth and its warming up count against ours. */
  private Contender filling(String name, Starter starter) {
    Contender.Trial trial =
        new Contender.Trial() {
          @Override
          public Sample run(long millis) throws IOException, InterruptedException {
            try (Rig round = new Rig(rig.site)) {
              long roomForAll = LEAST_MEMORY_BYTES + 2 * KEY_BYTES * keys;
              return fillOnce(new ValkeyBenchmark(round, tools, starter.start(round, roomForAll)));
            }
          }

          @Override
          public int warmUpSlices() {
            return 0;
          }
        };
    return new Contender(name, rig.site.tcpFabric(), trial);
  }

  private Sample fillOnce(ValkeyBenchmark tool) throws IOException, InterruptedException {
    long residentBefore = tool.cache.server().residentBytes();
    long usedBefore = tool.info("used_memory");
    Sample sample;
    try (Bystander bystander = new Bystander(tool.cache)) {
      sample = setInOrder(tool, keys).with(Metric.LONGEST_WAIT, bystander.longestWaitNs() / 1e6);
    }
    long resident = tool.cache.server().residentBytes() - residentBefore;
    if (!tool.call("DBSIZE").equals("" + keys)
        || tool.call("GET key:000000000000").length() != VALUE_BYTES) {
      throw new IOException(tool.cache.name() + " did not keep the " + keys + " keys");
    }
    return sample
        .with(Metric.RESIDENT, (double) resident / keys)
        .with(Metric.USED_MEMORY, (double) (tool.info("used_memory") - usedBefore) / keys);
  }

  private Contender evicting(Starter starter) throws IOException, InterruptedException {
    long maxMemoryBytes = Math.max(LEAST_MEMORY_BYTES, KEY_BYTES * keys);
    ValkeyBenchmark tool = new ValkeyBenchmark(rig, tools, starter.start(rig, maxMemoryBytes));
    setInOrder(tool, maxMemoryBytes / KEY_BYTES * 6 / 5);
    Contender.Trial trial =
        new Contender.Trial() {
          @Override
          public Sample run(long millis) throws IOException, InterruptedException {
            long before = tool.info("evicted_keys");
            Sample sample = tool.load(SET + " -r 2000000000 --duration " + (millis + 999) / 1000);
            if (tool.info("evicted_keys") - before < sample.operations * 3 / 4) {
              throw new IOException(tool.cache.name() + " did not evict for most of its SETs");
            }
            return sample;
          }

          @Override
          public int warmUpSlices() {
            return 1;
          }
        };
    return new Contender(tool.cache.name(), rig.site.tcpFabric(), trial);
  }

  private static Sample setInOrder(ValkeyBenchmark tool, long count)
      throws IOException, InterruptedException {
    return tool.load(SET + " --sequential -r " + count + " -n " + count);
  }

  private static CacheServer ours(Rig rig, long maxMemoryBytes)
      throws IOException, InterruptedException {
    return CacheServer.ours(rig, false, "--maxmemory", "" + maxMemoryBytes);
  }

  private static CacheServer valkey(Rig rig, long maxMemoryBytes)
      throws IOException, InterruptedException {
    return CacheServer.valkey(
        rig, false, "--maxmemory", "" + maxMemoryBytes, "--maxmemory-policy", "allkeys-lru");
  }
}
