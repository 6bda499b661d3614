package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** Exceptions that reach a caller as themselves. */
@SuppressWarnings({"serial", "SameNameButDifferent"})
class ErrorsTest {
  @RegisterExtension final Ends ends = new Ends();

  private volatile Exception next;

  record Offer(String item, LocalDate from) {}

  static class SoldOutException extends Exception {
    final int left;
    final List<Offer> instead;
    final transient Thread thread = Thread.currentThread();

    SoldOutException(String item, int left, List<Offer> instead) {
      super("no more\r\n" + item, new IllegalStateException("a secret"));
      this.left = left;
      this.instead = instead;
    }
  }

  abstract static sealed class Declined extends RuntimeException {}

  static final class Expired extends Declined {
    final int year;

    Expired(int year) {
      this.year = year;
    }
  }

  static class Busy extends RuntimeException {
    Busy(String message) {
      super(message);
    }

    @Override
    public String getMessage() {
      return "busy: " + super.getMessage();
    }
  }

  static final class VeryBusy extends Busy {
    VeryBusy() {
      super("very");
    }
  }

  interface Shop {
    String plain() throws SoldOutException, IOException, SQLException, Declined;

    Mono<String> mono() throws SoldOutException;

    Flux<String> stream();

    CompletableFuture<String> future();

    void general() throws Exception;
  }

  private final class Failing implements Shop {
    @Override
    public String plain() {
      throw reactor.core.Exceptions.propagate(next);
    }

    @Override
    public Mono<String> mono() {
      return Mono.<String>error(next).hide();
    }

    @Override
    public Flux<String> stream() {
      return Flux.just("a").concatWith(Mono.error(next));
    }

    @Override
    public CompletableFuture<String> future() {
      return CompletableFuture.<String>failedFuture(next).thenApply(String::strip);
    }

    @Override
    public void general() throws Exception {
      throw next;
    }
  }

  private RespClient serve(RespServices services) {
    return ends.serveAndConnect(
        RespHandler.builder().include(services.serve(Shop.class, new Failing())));
  }

  private Shop shop(RespServices services) {
    return services.client(Shop.class, serve(services));
  }

  @Test
  void aDeclaredExceptionHasItsMessageAndFieldsButNotItsCause() throws Exception {
    Shop shop = shop(Ends.SERVICES);
    List<Offer> instead = List.of(new Offer("mate", LocalDate.of(2030, 1, 2)));
    next = new SoldOutException("thé", 3, instead);

    Throwable signalled = shop.mono().materialize().block(PATIENCE).getThrowable();
    assertThat(List.of(catchThrowable(shop::plain), signalled))
        .allSatisfy(
            error ->
                assertThat(error)
                    .isExactlyInstanceOf(SoldOutException.class)
                    .hasMessage("no more\r\nthé")
                    .hasNoCause()
                    .extracting("left", "instead", "thread")
                    .containsExactly(3, instead, null));
  }

  @Test
  void aSubclassArrivesAsTheNearestClassThatTheCallerKnows() {
    RespClient client = serve(Ends.SERVICES.error(Busy.class).error(VeryBusy.class));
    Shop shop = Ends.SERVICES.error(Busy.class).client(Shop.class, client);

    next = new Expired(2020);
    assertThatThrownBy(shop::plain).isInstanceOf(Expired.class).extracting("year").isEqualTo(2020);
    next = new FileNotFoundException("prices");
    assertThatThrownBy(shop::plain)
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContaining("register this class")
        .hasMessageNotContaining("prices");
    assertThatThrownBy(() -> client.call("PLAIN").block(PATIENCE))
        .hasMessageNotContaining("prices");
    next = new VeryBusy();
    assertThatThrownBy(shop::plain).isExactlyInstanceOf(Busy.class).hasMessage("busy: very");
    assertThatThrownBy(Ends.SERVICES.client(Shop.class, client)::plain)
        .isInstanceOf(RespException.class)
        .hasMessage("VERY_BUSY busy: very");
  }

  @Test
  void aRegisteredExceptionComesFromEveryKindOfResult() {
    Shop shop = shop(Ends.SERVICES.error(Busy.class));
    next = new Busy("now");

    StepVerifier.create(shop.stream()).expectNext("a").expectError(Busy.class).verify(PATIENCE);
    assertThat(shop.future())
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(Busy.class);
    assertThatThrownBy(shop::general).isInstanceOf(Busy.class).hasMessage("busy: now");
  }

  @Test
  void anyOtherExceptionStaysHidden() {
    Shop shop = shop(Ends.SERVICES);
    for (Exception hidden : List.of(new Busy("a secret"), new SQLException("a secret"))) {
      next = hidden;
      assertThatThrownBy(shop::general)
          .isInstanceOf(RespException.class)
          .hasMessageNotContaining("secret");
      assertThatThrownBy(shop::plain)
          .isInstanceOf(RespException.class)
          .hasMessageNotContaining("secret");
    }
  }

  @Test
  void aMappingIsForStockClientsWhoOtherwiseGetTheCode() {
    RespServices services =
        Ends.SERVICES
            .error(Busy.class)
            .error(IOException.class)
            .onError(IOException.class, error -> new RespException("DISK full"));
    RespClient client = serve(services);

    next = new IOException("full");
    assertThatThrownBy(services.client(Shop.class, client)::plain)
        .isInstanceOf(IOException.class)
        .hasMessage("full");
    assertThatThrownBy(() -> client.call("PLAIN").block(PATIENCE)).hasMessage("DISK full");
    next = new Busy("now");
    assertThatThrownBy(() -> client.call("PLAIN").block(PATIENCE))
        .hasMessage("BUSY_ERROR busy: now");
  }

  static final class Renamed extends RuntimeException {
    int left;
    long added;
    Optional<String> note;
  }

  static final class Mistyped extends RuntimeException {
    Offer left;
  }

  interface Newer {
    String plain();
  }

  @Test
  void theCodeAloneChoosesTheCallersClassWhoseFieldsBindByName() {
    RespClient client = serve(Ends.SERVICES);
    next = new SoldOutException("tea", 3, List.of());

    assertThatThrownBy(
            Ends.SERVICES.error("SOLD_OUT", Renamed.class).client(Newer.class, client)::plain)
        .isInstanceOf(Renamed.class)
        .extracting("left", "added", "note")
        .containsExactly(3, 0L, Optional.empty());
    assertThatThrownBy(
            Ends.SERVICES.error("SOLD_OUT", Mistyped.class).client(Newer.class, client)::plain)
        .isInstanceOf(RespException.class)
        .hasMessageStartingWith("SOLD_OUT no more");
  }

  interface Nested {
    void charge() throws CallNotSentException;
  }

  @Test
  void aNestedCallThatWasNotSentDoesNotSaySoOfItsHandler() {
    RespClient nowhere =
        ends.connect(RespClient.builder(RdmaClient.create().port(Machine.freePort())));
    Nested inner = Ends.SERVICES.client(Nested.class, nowhere);
    Nested outer =
        ends.connect(Ends.SERVICES.blocking(method -> true), Nested.class, inner, Nested.class);

    assertThatThrownBy(inner::charge).isInstanceOf(CallNotSentException.class);
    assertThatThrownBy(outer::charge).isInstanceOf(RespException.class);
  }

  static final class Holder extends RuntimeException {
    Thread owner;
  }

  @Test
  void aRegistrationThatCannotWorkIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> serve(Ends.SERVICES.error(Holder.class)))
        .withMessageContainingAll("'owner'", "transient");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> serve(Ends.SERVICES.error("SOLD_OUT", Busy.class)))
        .withMessageContaining("SOLD_OUT is the code of both");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ends.SERVICES.error(RuntimeException.class))
        .withMessageContaining("every failure");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ends.SERVICES.error("BUSY", Busy.class))
        .withMessageContaining("Choose another");
  }
}
