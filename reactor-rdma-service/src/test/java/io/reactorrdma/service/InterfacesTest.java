package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.JsonValue;
import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.Samples.Box;
import io.reactorrdma.service.Samples.Entry;
import io.reactorrdma.service.Samples.Refund;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Each shape that an interface can have works, or is refused at the start with advice. */
class InterfacesTest {
  @RegisterExtension final Ends ends = new Ends();

  interface Source<T> {
    T next();

    Mono<List<T>> several(T[] like);

    CharSequence name();
  }

  interface Titled {
    CharSequence name();
  }

  interface Middle<E> extends Source<Box<E>> {}

  interface Ledger extends Middle<Entry>, Titled {
    @Override
    Box<Entry> next();

    Flux<List<? extends Entry>> pages(List<? extends Entry> page);

    <T extends Entry> String describe(T entry);

    Publisher<Long> publisher(long... values);

    CompletionStage<Void> stage();

    @SuppressWarnings("rawtypes")
    Mono raw();

    void checked() throws IOException;

    @Override
    String toString();

    @Override
    boolean equals(@Nullable Object other);

    @Override
    int hashCode();

    default String twice(String... words) {
      return name() + " " + String.join("", words) + helper();
    }

    static String helper() {
      return "!";
    }
  }

  private static final class Books implements Ledger {
    @Override
    public Box<Entry> next() {
      return new Box<>(new Refund(5));
    }

    @Override
    public Mono<List<Box<Entry>>> several(Box<Entry>[] like) {
      return Mono.just(List.of(like));
    }

    @Override
    public String name() {
      return "books";
    }

    @Override
    public Flux<List<? extends Entry>> pages(List<? extends Entry> page) {
      return Flux.just(page, List.of());
    }

    @Override
    public <T extends Entry> String describe(T entry) {
      return entry.toString();
    }

    @Override
    public Publisher<Long> publisher(long... values) {
      return Mono.just(values[1]);
    }

    @Override
    public CompletionStage<Void> stage() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public Mono<?> raw() {
      return Mono.just(List.of(1, 2L));
    }

    @Override
    public void checked() throws IOException {
      throw new IOException("full");
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void inheritedGenericAndDefaultMethodsWork() {
    RespServices services =
        Ends.SERVICES.onError(
            IOException.class, error -> new RespException("DISK " + error.getMessage()));
    Ledger ledger = ends.connect(services, Ledger.class, new Books(), Ledger.class);
    Source<Box<Entry>> source = ledger;
    Titled titled = ledger;
    Box<Entry> refund = new Box<>(new Refund(5));

    assertThat(ledger.next()).isEqualTo(refund);
    assertThat(source.next()).isEqualTo(refund);
    assertThat(titled.name()).isEqualTo("books");
    assertThat(ledger.several((Box<Entry>[]) new Box<?>[] {refund}).block(PATIENCE))
        .containsExactly(refund);
    assertThat(ledger.pages(List.of(new Refund(1))).collectList().block(PATIENCE))
        .containsExactly(List.of(new Refund(1)), List.of());
    assertThat(ledger.describe(new Refund(2))).isEqualTo("Refund[cents=2]");
    assertThat(Flux.from(ledger.publisher(1, 2)).single().block(PATIENCE)).isEqualTo(2);
    assertThat(ledger.stage()).succeedsWithin(PATIENCE).isNull();
    assertThat(ledger.raw().block(PATIENCE)).isEqualTo(List.of(1, 2L));
    assertThatThrownBy(ledger::checked).hasMessage("DISK full");
    assertThat(ledger.twice("a", "b")).isEqualTo("books ab!");
    assertThat(ledger).isEqualTo(source).hasToString("RESP client of " + Ledger.class.getName());
  }

  interface Counter {
    int next();
  }

  @Test
  void aBlockingCallOnAnEventLoopIsRefusedBeforeItRuns() {
    Counter counter =
        ends.connect(
            Ends.SERVICES, Counter.class, new AtomicInteger()::incrementAndGet, Counter.class);

    assertThatThrownBy(
            () ->
                Mono.fromSupplier(counter::next).subscribeOn(Schedulers.parallel()).block(PATIENCE))
        .hasMessageContaining("next was not sent");
    assertThat(counter.next()).isEqualTo(1);
  }

  record Sku(@JsonValue String code) {
    @JsonCreator
    Sku {}
  }

  record Address(String city) {}

  static final class Contact {
    @JsonUnwrapped public Address address;
  }

  static final class Extra {
    @JsonAnyGetter @JsonAnySetter public Map<String, Object> all = new HashMap<>();
  }

  record Tree(String name, List<Tree> children) {}

  /** What Jackson's annotations can ask for must not look like a loss. */
  static final class Account {
    public Contact contact;
    @JsonIgnore public Thread owner;
    public Map<Sku, Tree> stock;
    public Extra extra = new Extra();
    private boolean isOpen;
    private transient int hash;

    @JsonProperty("active")
    public boolean isOpen() {
      return isOpen;
    }

    @JsonProperty("active")
    public void setOpen(boolean open) {
      isOpen = open;
    }

    public int getDerived() {
      return stock.size() + hash;
    }
  }

  interface Accounts {
    Account echo(Account account);
  }

  @Test
  void aBeanWithJacksonsAnnotationsWorks() {
    Account account = new Account();
    account.contact = new Contact();
    account.contact.address = new Address("Oslo");
    account.extra.all.put("price", new BigDecimal("19.90"));
    account.stock = Map.of(new Sku("tea"), new Tree("a", List.of(new Tree("b", List.of()))));
    account.setOpen(true);

    assertThat(
            ends.connect(Ends.SERVICES, Accounts.class, value -> value, Accounts.class)
                .echo(account))
        .usingRecursiveComparison()
        .isEqualTo(account);
  }

  /** What the refusal of a method says. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Says {
    String value();
  }

  sealed interface Unnamed {}

  record Only() implements Unnamed {}

  static final class NoSetter {
    private final int count = new AtomicInteger().get();

    public int getCount() {
      return count;
    }
  }

  static final class NoGetter {
    public String name;

    @SuppressWarnings("UnusedVariable")
    private int count;

    public void setCount(int value) {
      count += value;
    }
  }

  final class Inner {
    public String name = InterfacesTest.this.toString();
  }

  static final class Paged extends ArrayList<Address> {
    private static final long serialVersionUID = 1L;
    public int total;
  }

  enum Alike {
    A,
    B;

    @Override
    public String toString() {
      return "same";
    }
  }

  record ByClass(@JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Object content) {}

  interface Refused<U> {
    @Says("type variable U")
    void unbound(List<U> values);

    @Says("type variable T")
    <T> Mono<T> anything(String key);

    @Says("Use Mono, Flux or CompletableFuture")
    Future<String> future();

    @Says("Use Mono, Flux or CompletableFuture")
    Stream<String> stream();

    @Says("mark it @Blocking")
    void upload(Flux<String> lines);

    @Says("more than one upload")
    Mono<Void> uploads(Flux<String> lines, Flux<String> more);

    @Says("is not data")
    Mono<Void> monoParameter(Mono<String> line);

    @Says("would leak")
    CompletableFuture<ByteBuf> futureBuffer();

    @Says("is not data")
    void buffers(List<ByteBuf> parts);

    @Says("is not data")
    void dataBuffers(List<DataBuffer> parts);

    @Says("is not data")
    Mono<Mono<String>> nested();

    @Says(
        "java.lang.Thread is not data that JSON can carry. Use a type that is, or mark it @JsonIgnore. It is at 'content[]' in Box")
    Box<List<Thread>> thread();

    @Says("either text or a number")
    void letter(char value);

    @Says("two ways to be empty")
    Optional<Optional<String>> twice();

    @Says("two ways to be empty")
    void twiceInJson(Box<Optional<Optional<String>>> value);

    @Says("@JsonTypeInfo(use = NAME)")
    Unnamed unnamed();

    @Says("Declare the value's own class")
    Temporal temporal();

    @Says("without [count]")
    NoSetter noSetter();

    @Says("without [count]")
    void noGetter(NoGetter value);

    @Says("static")
    Inner inner();

    @Says("would lose 'total'")
    Paged paged();

    @Says("Give each constant a @JsonProperty")
    Box<Alike> alike();

    @Says("@JsonValue")
    Map<Address, String> recordKeys();

    @Says("needs a comparator")
    SortedSet<Address> unsortable();

    @Says("needs a comparator")
    SortedSet<byte[]> unsortableInResp();

    @Says("Use an Instant")
    Timestamp timestamp();

    @Says("absolute path")
    Box<Path> path();

    @Says("Use an Optional")
    Box<AtomicReference<Object>> reference();

    @Says("name a class")
    ByClass byClass();

    @Says("name a class")
    Box<Class<?>> type();

    @Says("another name")
    String hello(String name);
  }

  @Test
  void whatCannotWorkIsRefusedAtBothEndsByName() {
    RespClient client = ends.connect(RespClient.builder(RdmaClient.create().port(1)));
    for (Method method : Refused.class.getMethods()) {
      String advice = method.getAnnotation(Says.class).value();
      assertThatIllegalArgumentException()
          .as(method.getName())
          .isThrownBy(
              () ->
                  RespHandler.builder()
                      .include(Ends.SERVICES.serve(method.getName(), method, Refused.class, this)))
          .withMessageContaining(advice);
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ends.SERVICES.client(Refused.class, client))
        .withMessageContaining("Cannot use " + Refused.class.getName() + ".");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> Ends.SERVICES.commandNames(Method::getName).client(Reserved.class, client))
        .withMessageContainingAll("Reserved.select", "another name");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                RespHandler.builder()
                    .include(Ends.SERVICES.serve(Overloaded.class, new Overloads())))
        .withMessageContainingAll("Overloaded.add", "cannot be overloaded");
  }

  interface Reserved {
    void select(int row);
  }

  interface Table {
    String select(int row);

    Flux<String> watch();

    String reset();
  }

  @Test
  void aMethodMayHaveTheNameOfAConnectionsCommand() {
    Table served =
        new Table() {
          @Override
          public String select(int row) {
            return "row " + row;
          }

          @Override
          public Flux<String> watch() {
            return Flux.just("changed");
          }

          @Override
          public String reset() {
            return "empty";
          }
        };
    RespClient client =
        ends.serveAndConnect(
            RespHandler.builder().include(Ends.SERVICES.serve(Table.class, served)));
    Table table = Ends.SERVICES.client(Table.class, client);

    assertThat(table.select(3)).isEqualTo("row 3");
    assertThat(table.watch().blockLast(PATIENCE)).isEqualTo("changed");
    assertThat(table.reset()).isEqualTo("empty");
    assertThat(client.call("TABLE", "SELECT", 4).block(PATIENCE).asString()).isEqualTo("row 4");
  }

  interface Overloaded {
    void add(int value);

    void add(String value);
  }

  private static final class Overloads implements Overloaded {
    @Override
    public void add(int value) {}

    @Override
    public void add(String value) {}
  }

  static final class ForStockClients {
    public NoSetter count() {
      return new NoSetter();
    }
  }

  @Test
  void aClassesOwnMethodMayReturnWhatOnlyAStockClientCanRead() throws NoSuchMethodException {
    MethodCommand command =
        Ends.SERVICES.serve(
            "COUNT",
            ForStockClients.class.getMethod("count"),
            ForStockClients.class,
            new ForStockClients());
    RespClient client = ends.serveAndConnect(RespHandler.builder().include(command));

    assertThat(client.call("COUNT").block(PATIENCE).asString()).isEqualTo("{\"count\":0}");
  }
}
