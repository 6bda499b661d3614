package io.reactorrdma.examples;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.examples.Manual.Row;
import io.reactorrdma.grpc.RdmaGrpc;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import reactor.netty.DisposableServer;

/** The manual's tables of settings, meters and commands say what the code has. */
class ManualTablesTest {
  private static final String PREFIX = "reactor.rdma.";

  /** A share of the heap, a constant, or a number with or without a unit of time. */
  private static final Pattern VALUE =
      Pattern.compile(
          "1/(?<share>\\d+) of the heap(, at most (?<most>\\d+) (?<size>[MG])iB)?|\\b(?<constant>RESP\\d|RDMA|AUTO|TCP)\\b|(?<number>\\d+(,\\d+)*)( (?<time>m?s)\\b)?");

  @Test
  void theSettingsAreThoseOfRdmaSettingsWithTheirDefaults() throws Exception {
    assertThat(Manual.namesUnder("Setting", 0)).containsExactlyInAnyOrderElementsOf(settings());

    // These have no single value by default, so the table describes what happens instead.
    Set<String> described = Set.of("provider", "pinnedBudget", "completionVector", "dscp");
    for (Row row : Manual.rowsUnder("Setting")) {
      String name = row.names(0).get(0);
      if (!described.contains(name)) {
        Object value = RdmaSettings.class.getMethod(name).invoke(RdmaSettings.defaults());
        assertThat(row.cell(1)).as(name).isEqualTo(inTheManualsUnits(value));
      }
    }
  }

  @Test
  void theSpringPropertiesAreThoseOfTheStarterWithTheirDefaults() throws Exception {
    Map<String, String> defaults = springProperties();
    // The manual gives each of these two families as one row, which refers to other rows.
    for (String setting : settings()) {
      assertThat(defaults.remove("settings." + DataObjectPropertyName.toDashedForm(setting)))
          .as(setting)
          .isNotNull();
    }
    assertThat(defaults.keySet().removeIf(name -> name.startsWith("clients.NAME."))).isTrue();
    defaults.putAll(Map.of("settings.*", "", "clients.NAME.*", ""));

    String heading = "Under `" + PREFIX + "`";
    assertThat(Manual.namesUnder(heading, 0))
        .containsExactlyInAnyOrderElementsOf(defaults.keySet());
    for (Row row : Manual.rowsUnder(heading)) {
      for (String name : row.names(0)) {
        assertThat(row.cell(1).replaceAll("[ ,]", "")).as(name).contains(defaults.get(name));
      }
    }
  }

  @Test
  void theSystemPropertiesAreNamedInTheCore() throws IOException {
    StringBuilder source = new StringBuilder();
    try (Stream<Path> files =
        Files.walk(Manual.CHECKOUT.resolve("reactor-rdma-core/src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        source.append(Files.readString(file));
      }
    }
    assertThat(Manual.namesUnder("Property", 0))
        .allMatch(name -> source.indexOf('"' + name + '"') >= 0);
  }

  @Test
  void theTablesOfOptionsNameOnlyWhatTheirClassesHave() throws IOException {
    for (Class<?> type :
        List.of(
            RespClient.Builder.class,
            RespHandler.Builder.class,
            RdmaLettuce.class,
            RdmaGrpc.class)) {
      String name = type.getCanonicalName().substring(type.getPackageName().length() + 1);
      assertThat(Manual.namesUnder("`" + name + "`", 0))
          .isSubsetOf(Arrays.stream(type.getMethods()).map(Method::getName).toList());
    }
    assertThat(Manual.namesUnder("`RdmaChannelOption`", 0))
        .isSubsetOf(
            Arrays.stream(RdmaChannelOption.class.getFields()).map(Field::getName).toList());
  }

  @Test
  void theTablesOfOptionsHaveTheBuildersDefaults() throws Exception {
    RdmaClient transport = RdmaClient.create();
    assertDefaults("RespClient.Builder", () -> RespClient.builder(transport));
    assertDefaults("RespHandler.Builder", RespHandler::builder);
    assertDefaults("RdmaLettuce", RdmaLettuce::create);
    assertDefaults("RdmaGrpc", RdmaGrpc::create);
  }

  @Test
  void aWrongDefaultIsFound() {
    assertThatThrownBy(
            () -> assertDefaults("RespHandler.Builder", () -> RespHandler.builder().maxCalls(7)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("maxCalls");
  }

  /** Giving a builder the default that its table shows must change nothing. */
  private static void assertDefaults(String table, Supplier<Object> builder) throws Exception {
    for (Row row : Manual.rowsUnder("`" + table + "` | Default")) {
      Matcher shown = VALUE.matcher(row.cell(1));
      for (Method setter : settersOfValues(builder.get().getClass(), row.names(0))) {
        List<Object> arguments = new ArrayList<>();
        for (Class<?> type : setter.getParameterTypes()) {
          assertThat(shown.find()).as("%s has a default in %s", setter, row).isTrue();
          arguments.add(valueOf(shown, type));
        }
        assertThat(setter.invoke(builder.get(), arguments.toArray()))
            .as(setter.getName())
            .usingRecursiveComparison()
            .isEqualTo(builder.get());
      }
      assertThat(shown.find()).as("A default that is left over in %s", row).isFalse();
    }
  }

  private static List<Method> settersOfValues(Class<?> builder, List<String> names) {
    return Arrays.stream(builder.getMethods())
        .filter(method -> names.contains(method.getName()))
        .filter(
            method ->
                Arrays.stream(method.getParameterTypes())
                    .allMatch(
                        type -> type.isPrimitive() || type.isEnum() || type == Duration.class))
        .sorted(Comparator.comparing(method -> names.indexOf(method.getName())))
        .toList();
  }

  private static Object valueOf(Matcher shown, Class<?> type) throws ReflectiveOperationException {
    if (type.isEnum()) {
      return type.getField(shown.group("constant")).get(null);
    } else if (shown.group("share") != null) {
      long share = Runtime.getRuntime().maxMemory() / Long.parseLong(shown.group("share"));
      int shift = "G".equals(shown.group("size")) ? 30 : 20;
      return shown.group("most") == null
          ? share
          : Math.min(share, Long.parseLong(shown.group("most")) << shift);
    }
    int number = Integer.parseInt(shown.group("number").replace(",", ""));
    if (shown.group("time") == null) {
      return number;
    }
    return shown.group("time").equals("ms")
        ? Duration.ofMillis(number)
        : Duration.ofSeconds(number);
  }

  @Test
  void theMetersAreThoseThatAreBoundWithTheirKindsAndTags() throws IOException {
    MeterRegistry registry = new SimpleMeterRegistry();
    new RdmaMetrics().bindTo(registry);
    // A card gets its meters when it is first used.
    ((VerbsProvider) RdmaProvider.disni()).tracker().counters().ofCard("mlx5_0");

    assertThat(Manual.namesUnder("Meter", 0).stream().map(PREFIX::concat))
        .hasSameElementsAs(registry.getMeters().stream().map(m -> m.getId().getName()).toList());
    for (Row row : Manual.rowsUnder("Meter")) {
      for (String name : row.names(0)) {
        Meter.Id id = registry.get(PREFIX + name).meter().getId();
        assertThat(row.cell(1)).as(name).startsWithIgnoringCase(id.getType().name());
        assertThat(row.names(2))
            .as(name)
            .hasSameElementsAs(id.getTags().stream().map(Tag::getKey).toList());
      }
    }
  }

  @Test
  void theCommandsAreThoseThatAServerLists() throws IOException {
    Set<String> builtIn = commandsOf(RespHandler.builder());
    assertThat(firstWords(Manual.namesUnder("Built in", 0))).isEqualTo(builtIn);

    Cache cache = Cache.create(1 << 20);
    try {
      assertThat(commandsOf(RespHandler.builder().include(cache)))
          .filteredOn(command -> !builtIn.contains(command))
          .hasSameElementsAs(firstWords(Manual.namesUnder("Group", 1)));
    } finally {
      cache.dispose();
    }
  }

  private static List<String> settings() {
    return Arrays.stream(RdmaSettings.class.getMethods())
        .map(Method::getName)
        .filter(name -> name.startsWith("with"))
        .map(name -> Character.toLowerCase(name.charAt(4)) + name.substring(5))
        .distinct()
        .toList();
  }

  private static String inTheManualsUnits(Object value) {
    if (value instanceof Duration time) {
      return time.isZero()
          ? "0"
          : time.toMillis() == 0 ? time.toNanos() / 1000 + " µs" : time.toSeconds() + " s";
    }
    if (value instanceof Number number) {
      long count = number.longValue();
      if (count > 1 << 16) {
        return count < 1 << 20 ? (count >> 10) + " KiB" : (count >> 20) + " MiB";
      }
      return String.format(Locale.ROOT, "%,d", count);
    }
    return value.toString();
  }

  /** Returns each property's declared default, or "" if it declares none. */
  private static Map<String, String> springProperties() throws ClassNotFoundException {
    var scanner = new ClassPathScanningCandidateComponentProvider(false);
    scanner.addIncludeFilter(new AnnotationTypeFilter(ConfigurationProperties.class));
    Map<String, String> defaults = new HashMap<>();
    for (var bean : scanner.findCandidateComponents("io.reactorrdma.spring")) {
      Class<?> type = Class.forName(bean.getBeanClassName());
      String prefix =
          AnnotatedElementUtils.getMergedAnnotation(type, ConfigurationProperties.class).prefix();
      addProperties((prefix + ".").substring(PREFIX.length()), type, defaults);
    }
    return defaults;
  }

  private static void addProperties(String prefix, Class<?> type, Map<String, String> defaults) {
    RecordComponent[] parts = type.getRecordComponents();
    Class<?>[] types = Arrays.stream(parts).map(RecordComponent::getType).toArray(Class<?>[]::new);
    var parameters =
        Arrays.stream(type.getDeclaredConstructors())
            .filter(constructor -> Arrays.equals(constructor.getParameterTypes(), types))
            .findAny()
            .orElseThrow()
            .getParameters();
    for (int i = 0; i < parts.length; i++) {
      String name = prefix + DataObjectPropertyName.toDashedForm(parts[i].getName());
      if (types[i].isRecord()) {
        addProperties(name + ".", types[i], defaults);
      } else if (types[i] == Map.class) {
        var entry = ((ParameterizedType) parts[i].getGenericType()).getActualTypeArguments()[1];
        addProperties(name + ".NAME.", (Class<?>) entry, defaults);
      } else {
        DefaultValue declared = parameters[i].getAnnotation(DefaultValue.class);
        defaults.put(name, declared == null ? "" : String.join("", declared.value()));
      }
    }
  }

  private static Set<String> commandsOf(RespHandler.Builder routes) {
    DisposableServer server = RdmaServer.create().port(0).handle(routes.build()).bindNow();
    RespClient client = RespClient.builder(RdmaClient.create().port(server.port())).build();
    try {
      RespValue names = Objects.requireNonNull(client.call("COMMAND", "LIST").block());
      return firstWords(names.asList().stream().map(RespValue::asString).toList());
    } finally {
      client.dispose();
      server.disposeNow();
    }
  }

  /** Drops subcommands, which the manual writes after a space and a server after a bar. */
  private static Set<String> firstWords(List<String> commands) {
    return commands.stream()
        .map(command -> command.replaceAll("[ |].*", "").toUpperCase(Locale.ROOT))
        .collect(toSet());
  }
}
