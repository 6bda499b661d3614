package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.Quotes.Quote;
import jakarta.validation.Valid;
import jakarta.validation.Validation;
import jakarta.validation.ValidatorFactory;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.hibernate.validator.messageinterpolation.ParameterMessageInterpolator;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;
import tools.jackson.databind.DefaultTyping;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

/** How values travel. Each served method returns its first argument. */
class TypesTest {
  private static final AtomicBoolean TRAP_LOADED = new AtomicBoolean();

  @RegisterExtension final Ends ends = new Ends();
  private RespClient client;

  private <T> T echoing(Class<T> type, RespServices services) {
    Object echo =
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getReturnType() == CompletableFuture.class
                    ? CompletableFuture.completedFuture(arguments[0])
                    : arguments[0]);
    client =
        ends.serveAndConnect(RespHandler.builder().include(services.serve(type, type.cast(echo))));
    return services.client(type, client);
  }

  private RespValue call(String command, Object... arguments) {
    return client.call(command, arguments).block(PATIENCE);
  }

  public static class Bean {
    private String name;

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
  @JsonSubTypes(@JsonSubTypes.Type(Circle.class))
  interface Shape {}

  record Circle(int radius) implements Shape {}

  interface Store<T> {
    T generic(T value);
  }

  interface Values extends Store<Quote> {
    Bean bean(Bean value);

    UUID id(UUID value);

    Instant instant(Instant value);

    LocalDate date(LocalDate value);

    Duration duration(Duration value);

    List<Quote> list(List<Quote> value);

    Set<UUID> ids(Set<UUID> value);

    Map<String, List<Quote>> map(Map<String, List<Quote>> value);

    Optional<Quote> maybe(Optional<Quote> value);

    @Nullable Quote nullable(@Nullable Quote value);

    List<Shape> shapes(List<Shape> value);

    CompletableFuture<Quote> later(Quote value);

    List<String> first(List<String> value, long more);

    List<String> words(List<String> value);

    byte[] bytes(byte[] value);

    double real(double value);

    boolean truth(boolean value);

    default Quote twice(Quote value) {
      return generic(generic(value));
    }
  }

  @Test
  void everyKindOfValueComesBackAsItWasSent() {
    Values values = echoing(Values.class, Ends.SERVICES);
    Quote quote = Quote.of("茶");
    Bean bean = new Bean();
    bean.setName("007");
    Instant instant = Instant.parse("2026-02-03T04:05:06.123456789Z");

    assertThat(values.twice(quote)).isEqualTo(quote);
    assertThat(values.bean(bean).getName()).isEqualTo("007");
    assertThat(values.id(quote.id())).isEqualTo(quote.id());
    assertThat(values.instant(instant)).isEqualTo(instant);
    assertThat(values.date(LocalDate.EPOCH)).isEqualTo(LocalDate.EPOCH);
    assertThat(values.duration(Duration.ofNanos(1))).isEqualTo(Duration.ofNanos(1));
    assertThat(values.list(List.of(quote, quote))).containsExactly(quote, quote);
    assertThat(values.list(List.of())).isEmpty();
    assertThat(values.ids(Set.of(quote.id()))).containsExactly(quote.id());
    assertThat(values.map(Map.of("k", List.of(quote)))).isEqualTo(Map.of("k", List.of(quote)));
    assertThat(values.maybe(Optional.of(quote))).contains(quote);
    assertThat(values.maybe(Optional.empty())).isEmpty();
    assertThat(values.nullable(null)).isNull();
    assertThat(values.shapes(List.of(new Circle(2)))).containsExactly(new Circle(2));
    assertThat(values.later(quote)).succeedsWithin(PATIENCE).isEqualTo(quote);
    assertThat(values.first(List.of("a", "b"), 1)).containsExactly("a", "b");
    assertThat(values.words(List.of("", "null", "[1]"))).containsExactly("", "null", "[1]");
    assertThat(values.bytes(new byte[] {0, -1})).containsExactly(0, -1);
    assertThat(values.real(Double.NEGATIVE_INFINITY)).isEqualTo(Double.NEGATIVE_INFINITY);
    assertThat(values.truth(false)).isFalse();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> values.id(null))
        .withMessageContaining("'value' of id is null");
  }

  @Test
  void aStockClientWritesAndReadsJsonAndPlainValuesKeepTheirForm() {
    echoing(Values.class, Ends.SERVICES);
    String id = UUID.randomUUID().toString();
    String json = "{\"id\":\"" + id + "\",\"item\":\"tea\",\"cents\":5}";

    assertThat(call("GENERIC", json).asString()).isEqualTo(json);
    assertThat(call("GENERIC", "\uFEFF " + json + "\r\n").asString()).isEqualTo(json);
    assertThat(call("LIST", "[" + json + "]").asString()).isEqualTo("[" + json + "]");
    assertThat(call("ID", id)).isEqualTo(call("ID", '"' + id + '"'));
    assertThat(call("DATE", "2026-02-03").asString()).isEqualTo("\"2026-02-03\"");
    assertThat(call("WORDS", "a", "b").asList())
        .containsExactly(RespValue.bulk("a"), RespValue.bulk("b"));
    for (String malformed : List.of("", "null", "{", "[]", "tea", json + json)) {
      assertThatThrownBy(() -> call("GENERIC", malformed))
          .hasMessageStartingWith("ERR parameter 'value' is not a valid Quote: ");
    }
    assertThatThrownBy(() -> call("FIRST", "[]", "x"))
        .hasMessageStartingWith("ERR parameter 'more' is not a valid long: ");
  }

  interface Nulls {
    @Nullable String text(@Nullable String value);

    @Nullable Long number(@Nullable Long value);

    byte @Nullable [] bytes(byte @Nullable [] value);

    @Nullable List<@Nullable String> words(@Nullable List<@Nullable String> value);

    @SuppressWarnings("NullableOptional")
    @Nullable Optional<String> maybe(@Nullable Optional<String> value);

    List<String> strict(List<String> value);
  }

  @Test
  @SuppressWarnings("NullOptional")
  void nullAndEmptyStayApart() {
    Nulls nulls = echoing(Nulls.class, RespServices.create());

    assertThat(nulls.text(null)).isNull();
    assertThat(nulls.text("")).isEmpty();
    assertThat(nulls.number(null)).isNull();
    assertThat(nulls.bytes(null)).isNull();
    assertThat(nulls.bytes(new byte[0])).isEmpty();
    assertThat(nulls.words(null)).isNull();
    assertThat(nulls.words(List.of())).isEmpty();
    assertThat(nulls.words(Arrays.asList(null, ""))).containsExactly(null, "");
    assertThat(nulls.maybe(null)).isNull();
    assertThat(nulls.maybe(Optional.empty())).isEmpty();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> nulls.strict(Arrays.asList("a", null)))
        .withMessageContaining("'value' of strict holds a null");

    assertThat(call("NUMBER", "").isNil()).isTrue();
    assertThat(call("TEXT", "").asString()).isEmpty();
    assertThatThrownBy(() -> call("TEXT", (Object) new byte[] {'a', -1}))
        .hasMessageContaining("byte 1 is not UTF-8");
  }

  interface Lookup {
    Mono<Optional<String>> find(boolean answer);
  }

  @Test
  void anEmptyMonoIsNotAnEmptyOptional() {
    Lookup served = answer -> answer ? Mono.just(Optional.empty()) : Mono.empty();
    client =
        ends.serveAndConnect(
            RespHandler.builder().include(Ends.SERVICES.serve(Lookup.class, served)));
    Lookup lookup = Ends.SERVICES.client(Lookup.class, client);

    assertThat(lookup.find(true).block(PATIENCE)).isEmpty();
    assertThat(lookup.find(false).block(PATIENCE)).isNull();
    assertThat(call("FIND", "false").isNil()).isTrue();
  }

  public static class LargerBean extends Bean {
    public int size;
  }

  record Square(int side) implements Shape {}

  record Holder(Optional<String> note, List<Bean> beans, Map<Object, String> byAnything) {}

  interface Fragile {
    Bean bean(Bean value);

    Shape shape(Shape value);

    Date date(Date value);

    SortedSet<String> sorted(SortedSet<String> value);

    Holder holder(Holder value);

    Map<String, Object> untyped(Map<String, Object> value);
  }

  @Test
  @SuppressWarnings("NullOptional")
  void aValueThatWouldChangeIsRefusedBeforeItIsSent() {
    Fragile fragile = echoing(Fragile.class, Ends.SERVICES);
    Map<String, Supplier<?>> calls =
        Map.of(
            "LargerBean would not arrive as one",
            () -> fragile.bean(new LargerBean()),
            "Square would not arrive as one",
            () -> fragile.shape(new Square(1)),
            "Timestamp would not arrive as one",
            () -> fragile.date(new Timestamp(1)),
            "a comparator cannot travel",
            () -> fragile.sorted(new TreeSet<>(Comparator.reverseOrder())),
            "at note: a null Optional",
            () -> fragile.holder(new Holder(null, List.of(), Map.of())),
            "at beans: a ",
            () -> fragile.holder(new Holder(Optional.empty(), List.of(new LargerBean()), Map.of())),
            "Thread is not data",
            () -> fragile.untyped(Map.of("a", List.of(Thread.currentThread()))),
            "would arrive as text",
            () -> fragile.holder(new Holder(Optional.empty(), List.of(), Map.of(1, ""))));

    calls.forEach(
        (why, call) ->
            assertThatIllegalArgumentException()
                .isThrownBy(call::get)
                .withMessageContainingAll("Parameter 'value'", why));
    assertThatThrownBy(() -> fragile.untyped(Map.of("\uD83C", 1)))
        .hasMessageContainingAll("ERR parameter 'value'", "surrogate");
  }

  @Test
  void aRecordInAnObjectBecomesAMapAndAStockClientSeesNoTag() {
    Fragile fragile = echoing(Fragile.class, Ends.SERVICES);

    assertThat(fragile.untyped(Map.of("shape", new Point(1, 2))))
        .isEqualTo(Map.of("shape", Map.of("x", 1, "y", 2)));
    assertThat(call("UNTYPED", "{\"n\":{\"@reactor:Long\":\"3\"},\"s\":\"x\"}").asMap())
        .isEqualTo(Map.of("n", RespValue.integer(3), "s", RespValue.bulk("x")));
  }

  static final class Attributes extends HashMap<String, Object> {
    private static final long serialVersionUID = 1L;
  }

  static final class Beans extends ArrayList<Bean> {
    private static final long serialVersionUID = 1L;
  }

  record Owned(Attributes attributes, Beans beans, Map.Entry<String, Object> entry) {}

  interface Owner {
    Owned owned(Owned value);
  }

  @Test
  void anEntryOrACollectionOfTheUsersOwnClassKeepsItsElements() {
    Owner owner = echoing(Owner.class, Ends.SERVICES);
    Owned sent = new Owned(new Attributes(), new Beans(), Map.entry("count", 3L));
    sent.attributes.putAll(Map.of("count", 3L, "at", Instant.EPOCH));

    assertThat(owner.owned(sent)).isEqualTo(sent);
    sent.beans.add(new LargerBean());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> owner.owned(sent))
        .withMessageContaining("LargerBean would not arrive as one");
  }

  static class Trap {
    static {
      TRAP_LOADED.set(true);
    }
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  interface Named {}

  // With @JsonDeserialize these pass the check at the start, and so reach the mapper.
  record ByClass(@JsonDeserialize Named content) {}

  record OfClass(@JsonDeserialize Class<?> type, @JsonDeserialize Map<Class<?>, String> keys) {}

  interface Open {
    ByClass annotated(ByClass value);

    OfClass named(OfClass value);

    Object anything(Object value);
  }

  @Test
  void nothingThatAPeerSendsChoosesAClass() {
    JsonMapper trusting =
        JsonMapper.builder()
            .activateDefaultTyping(
                BasicPolymorphicTypeValidator.builder().allowIfBaseType(Object.class).build(),
                DefaultTyping.JAVA_LANG_OBJECT)
            .build();
    echoing(Open.class, RespServices.create().codec(JsonCodec.create(trusting)));
    String trap = '"' + TypesTest.class.getName() + "$Trap\"";

    for (List<String> words :
        List.of(
            List.of("ANNOTATED", "{\"content\":{\"@class\":" + trap + "}}"),
            List.of("NAMED", "{\"type\":" + trap + "}"),
            List.of("NAMED", "{\"keys\":{" + trap + ":\"\"}}"))) {
      assertThatThrownBy(() -> call(words.get(0), words.get(1)))
          .hasMessageStartingWith("ERR parameter 'value'");
    }
    assertThat(call("ANYTHING", "[" + trap + ",{}]").asList()).hasSize(2);
    assertThat(TRAP_LOADED).isFalse();
  }

  record Point(int x, int y) {}

  static class PointCodec implements RespCodec {
    @Override
    public boolean supports(Type type) {
      return type == Point.class;
    }

    @Override
    public byte[] encode(Object value, Type type) {
      return (((Point) value).x() + "/" + ((Point) value).y()).getBytes(UTF_8);
    }

    @Override
    public Object decode(byte[] bytes, Type type) {
      String[] parts = new String(bytes, UTF_8).split("/", -1);
      return new Point(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
    }
  }

  interface Drawing {
    List<Point> line(List<Point> points);

    Quote quote(Quote value);
  }

  @Test
  void anotherCodecTakesItsTypesAndLeavesTheRestToJson() {
    Drawing drawing =
        echoing(
            Drawing.class, RespServices.create().codec(new PointCodec()).codec(JsonCodec.create()));
    List<Point> line = List.of(new Point(1, 2), new Point(3, 4));
    Quote quote = Quote.of("tea");

    assertThat(drawing.line(line)).isEqualTo(line);
    assertThat(drawing.quote(quote)).isEqualTo(quote);
    assertThat(call("LINE", "1/2").asList()).containsExactly(RespValue.bulk("1/2"));
    assertThatThrownBy(() -> call("LINE", "1")).hasMessageStartingWith("ERR parameter 'points'");
  }

  record Order(@NotBlank String item) {}

  interface Orders {
    String place(@Valid Order order, @Min(1) int count);
  }

  @Test
  void constraintsAreCheckedBeforeTheMethodRuns() {
    try (ValidatorFactory factory =
        Validation.byDefaultProvider()
            .configure()
            .messageInterpolator(new ParameterMessageInterpolator())
            .buildValidatorFactory()) {
      RespServices services = Ends.SERVICES.validator(factory.getValidator());
      Orders served = (order, count) -> count + " " + order.item();
      Orders orders =
          services.client(
              Orders.class,
              ends.serveAndConnect(
                  RespHandler.builder().include(services.serve(Orders.class, served))));

      assertThatThrownBy(() -> orders.place(new Order(" "), 0))
          .isInstanceOf(RespException.class)
          .hasMessageContainingAll("ERR invalid argument: count must be", "order.item must not");
      assertThat(orders.place(new Order("tea"), 2)).isEqualTo("2 tea");
    }
  }

  interface Threads {
    Thread current();
  }

  @Test
  void aMethodThatCannotTravelIsNamedWithTheFix() {
    echoing(Values.class, Ends.SERVICES);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ends.SERVICES.client(Threads.class, client))
        .withMessageContainingAll("Threads.current", "java.lang.Thread");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RespServices.create().client(Orders.class, client))
        .withMessageContainingAll("Orders.place", "add JsonCodec");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ends.SERVICES.client(String.class, client))
        .withMessageContaining("is not an interface");
  }
}
