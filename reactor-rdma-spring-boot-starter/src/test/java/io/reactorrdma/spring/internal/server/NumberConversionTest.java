package io.reactorrdma.spring.internal.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import io.reactorrdma.spring.internal.settings.ApplicationCodecs;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.support.GenericApplicationContext;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A method gets the value that was sent, or the client gets an error. */
class NumberConversionTest {
  private static final String NOT_A_FLOAT = "value is not a valid float";
  private static final String NOT_AN_INTEGER = "value is not an integer or out of range";

  private static DisposableServer server;
  private static RespClient client;

  enum Unit {
    mB,
    MB
  }

  /** Each method replies with Java's text for what it was given. */
  @RespController
  static class Commands {
    @RespCommand("FLOAT")
    String single(float value) {
      return Float.toString(value);
    }

    @RespCommand("DOUBLE")
    String wide(double value) {
      return Double.toString(value);
    }

    @RespCommand("SHORT")
    String narrow(short value) {
      return Short.toString(value);
    }

    @RespCommand("BOXED")
    String boxed(Float a, Double b, Integer c, Short d) {
      return List.of(a, b, c, d).toString();
    }

    @RespCommand("OPTIONAL")
    String optional(Optional<Float> value) {
      return value.toString();
    }

    @RespCommand("LIST")
    String list(List<Double> values) {
      return values.toString();
    }

    @RespCommand("VARARGS")
    String varargs(float... values) {
      return Arrays.toString(values);
    }

    @RespCommand("SHORTS")
    String shorts(short... values) {
      return Arrays.toString(values);
    }

    @RespCommand("UNIT")
    String unit(Unit unit) {
      return unit.name();
    }

    @RespCommand("EXTREMES")
    List<Object> extremes() {
      return List.of(
          Float.MAX_VALUE,
          Float.MIN_VALUE,
          Float.NEGATIVE_INFINITY,
          Double.MAX_VALUE,
          Double.MIN_VALUE,
          Long.MIN_VALUE,
          new short[] {Short.MIN_VALUE});
    }
  }

  @BeforeAll
  static void start() {
    GenericApplicationContext context = new GenericApplicationContext();
    context.registerBean(Commands.class, Commands::new);
    context.refresh();
    ControllerCommands commands =
        new ControllerCommands(context, RespServices.create(), new ApplicationCodecs(context), 1);
    server = RdmaServer.create().handle(RespHandler.builder().include(commands).build()).bindNow();
    client = RespClient.builder(RdmaClient.create().port(server.port())).build();
  }

  @AfterAll
  static void stop() {
    client.dispose();
    server.disposeNow(PATIENCE);
  }

  private static String reply(String line) {
    String[] words = line.split(" ", -1);
    return client
        .call(words[0], Arrays.copyOfRange(words, 1, words.length, Object[].class))
        .map(RespValue::asString)
        .onErrorResume(RespException.class, error -> Mono.just(error.getMessage()))
        .block(PATIENCE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "FLOAT 1e300 | " + NOT_A_FLOAT,
        "FLOAT -3.5e38 | " + NOT_A_FLOAT,
        "FLOAT 1e-46 | " + NOT_A_FLOAT,
        "FLOAT 1f | " + NOT_A_FLOAT,
        "FLOAT nan | " + NOT_A_FLOAT,
        "DOUBLE 1e309 | " + NOT_A_FLOAT,
        "DOUBLE -1e-400 | " + NOT_A_FLOAT,
        "DOUBLE 1e99999999999999999999 | " + NOT_A_FLOAT,
        "BOXED 1e300 1 1 1 | " + NOT_A_FLOAT,
        "BOXED 1 1e309 1 1 | " + NOT_A_FLOAT,
        "OPTIONAL 1e300 | " + NOT_A_FLOAT,
        "LIST 1 1e-400 | " + NOT_A_FLOAT,
        "VARARGS 1 1e300 | " + NOT_A_FLOAT,
        "SHORT 32768 | " + NOT_AN_INTEGER,
        "SHORTS 1 -32769 | " + NOT_AN_INTEGER,
        "BOXED 1 1 -2147483649 1 | " + NOT_AN_INTEGER,
        "BOXED 1 1 1 65536 | " + NOT_AN_INTEGER,
        "UNIT mb | it has no constant 'mb'"
      })
  void aValueThatTheTypeCannotHoldIsRefused(String line, String error) {
    assertThat(reply(line)).startsWith("ERR parameter '").endsWith(error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "FLOAT 3.4028235e38 | 3.4028235E38",
        "FLOAT 1.4e-45 | 1.4E-45",
        "FLOAT 1.00000005960464477539062500001 | 1.0000001",
        "FLOAT 0.000e-999 | 0.0",
        "FLOAT -0 | -0.0",
        "FLOAT +INF | Infinity",
        "DOUBLE -inf | -Infinity",
        "DOUBLE 1e300 | 1.0E300",
        "DOUBLE 4.9e-324 | 4.9E-324",
        "BOXED .5 2. -2147483648 32767 | [0.5, 2.0, -2147483648, 32767]",
        "VARARGS 0.1 inf | [0.1, Infinity]",
        "SHORTS -32768 | [-32768]",
        "UNIT mB | mB",
        "UNIT MB | MB"
      })
  void aValueAtTheEdgeOfItsTypeArrivesAsItWasSent(String line, String received) {
    assertThat(reply(line)).isEqualTo(received);
  }

  @Test
  void resultsAtTheEdgesOfTheirTypesArriveAsTheyWereReturned() {
    assertThat(client.call("EXTREMES").block(PATIENCE).asList())
        .containsExactly(
            new RespValue.Real(3.4028235e38),
            new RespValue.Real(1.4e-45),
            new RespValue.Real(Double.NEGATIVE_INFINITY),
            new RespValue.Real(Double.MAX_VALUE),
            new RespValue.Real(Double.MIN_VALUE),
            RespValue.integer(Long.MIN_VALUE),
            RespValue.array(List.of(RespValue.integer(Short.MIN_VALUE))));
  }

  interface Ambiguous {
    void oneByte(byte value);

    byte oneByte();

    void oneChar(char value);

    char oneChar();

    void chars(char... values);

    char[] chars();

    void bytes(List<Byte> values);

    List<Byte> bytes();

    void anyNumber(Number value);

    Number anyNumber();
  }

  @Test
  void aTypeThatCouldMeanTextOrANumberIsRefusedBeforeAnyCommandRuns() {
    RespServices services = RespServices.create().codec(JsonCodec.create());
    for (Method method : Ambiguous.class.getMethods()) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () ->
                  RespHandler.builder().include(services.serve("X", method, Ambiguous.class, this)))
          .withMessageContaining("could mean either text or a number");
    }
  }
}
