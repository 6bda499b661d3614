package io.reactorrdma.service;

import static io.reactorrdma.service.Samples.comparable;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.Samples.Box;
import io.reactorrdma.service.Samples.Entry;
import io.reactorrdma.service.Samples.Outcome;
import io.reactorrdma.service.Samples.Unit;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Form;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.form.Word;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.text.SimpleDateFormat;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Generated values of generated types arrive equal. */
class RoundTripTest {
  private static final int SEEDS = 100;

  @RegisterExtension final Ends ends = new Ends();

  @Test
  void aValueOfAnyNestingIsEqualAsAnArgumentAndAsAResult() {
    assertThat(failures(JsonCodec.create(), 0, SEEDS)).isEmpty();
  }

  @Test
  void theApplicationsSettingsLoseNothing() {
    assertThat(failures(JsonCodec.create(lossy()), SEEDS, SEEDS)).isEmpty();
  }

  @Test
  @Tag("full")
  void manyMoreTypesLoseNothing() {
    int seeds = Integer.getInteger("seeds", 400);
    assertThat(failures(JsonCodec.create(), 0, seeds)).isEmpty();
    assertThat(failures(JsonCodec.create(lossy()), seeds, seeds)).isEmpty();
  }

  private static JsonMapper lossy() {
    return JsonMapper.builder()
        .changeDefaultPropertyInclusion(
            usual ->
                JsonInclude.Value.construct(
                    JsonInclude.Include.NON_DEFAULT, JsonInclude.Include.NON_EMPTY))
        .defaultTimeZone(TimeZone.getTimeZone("Asia/Tokyo"))
        .defaultDateFormat(new SimpleDateFormat("yyyy-MM-dd", Locale.ROOT))
        .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
        .enable(
            DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS, DateTimeFeature.TRUNCATE_TO_MSECS_ON_WRITE)
        .build();
  }

  private static List<String> failures(JsonCodec codec, int firstSeed, int seeds) {
    Forms forms = new Forms(List.of(codec.examining()));
    List<String> failures = new ArrayList<>();
    for (int seed = firstSeed; seed < firstSeed + seeds; seed++) {
      Samples samples = new Samples(seed);
      Type type = samples.type(seed % 4);
      Object sent = null;
      try (Decoding decoding = new Decoding(true)) {
        Word word = forms.word(type, Use.BOTH);
        Form reply = forms.reply(type, Use.BOTH);
        for (int i = 0; i < 8; i++) {
          sent = samples.value(type);
          assertThat(comparable(word.reader().read(word.writer().write(sent, true), decoding)))
              .isEqualTo(comparable(sent));
          assertThat(comparable(reply.reader().read(reply.replier().write(sent, true), decoding)))
              .isEqualTo(comparable(sent));
        }
      } catch (IOException | RuntimeException | AssertionError e) {
        failures.add(
            "%nseed %d, %s: %s. Sent %s"
                .formatted(seed, type.getTypeName(), e.getMessage(), comparable(sent)));
      }
    }
    return failures;
  }

  /** Each method gives back its first argument, by another road. */
  interface Echo<T> {
    T plain(T value);

    Mono<T> mono(T value);

    Flux<T> flux(T value);

    CompletableFuture<T> future(T value);
  }

  interface Texts extends Echo<String> {}

  interface Floats extends Echo<Float> {}

  interface Doubles extends Echo<double[]> {}

  interface Decimals extends Echo<List<BigDecimal>> {}

  interface Integers extends Echo<SortedSet<BigInteger>> {}

  interface Units extends Echo<EnumMap<Unit, List<Boolean>>> {}

  interface Maybe extends Echo<Optional<String>> {}

  interface Times extends Echo<ZonedDateTime> {}

  interface Untyped extends Echo<Map<String, Object>> {}

  interface Ledger extends Echo<Box<List<Entry>>> {}

  interface Outcomes extends Echo<Outcome<Entry>> {}

  @ParameterizedTest
  @EnumSource(RespVersion.class)
  @SuppressWarnings("unchecked")
  void aValueIsEqualAfterEveryKindOfCall(RespVersion version) {
    List<Class<? extends Echo<?>>> services =
        List.of(
            Texts.class,
            Floats.class,
            Doubles.class,
            Decimals.class,
            Integers.class,
            Units.class,
            Maybe.class,
            Times.class,
            Untyped.class,
            Ledger.class,
            Outcomes.class);
    RespHandler.Builder handler = RespHandler.builder();
    services.forEach(service -> handler.include(echo(service)));
    int port = ends.serve(RdmaServer.create(), handler).port();
    RespClient client =
        ends.connect(
            RespClient.builder(RdmaClient.create().port(port)).version(version).timeout(PATIENCE));

    for (Class<? extends Echo<?>> service : services) {
      Echo<Object> echo = (Echo<Object>) named(service).client(service, client);
      Type type = GenericTypeReflector.getTypeParameter(service, Echo.class.getTypeParameters()[0]);
      for (int seed = 0; seed < 12; seed++) {
        Object sent = new Samples(31L * seed).value(type);
        if (sent instanceof List<?> list && list.contains(null)) {
          continue;
        }
        assertThat(
                Stream.<@Nullable Object>of(
                        echo.plain(sent),
                        echo.mono(sent).block(PATIENCE),
                        echo.flux(sent).single().block(PATIENCE),
                        echo.future(sent).join())
                    .map(Samples::comparable))
            .as("seed %d of %s", seed, type)
            .containsOnly(comparable(sent));
      }
    }
  }

  private static RespServices named(Class<?> service) {
    return Ends.SERVICES.commandNames(method -> service.getSimpleName() + " " + method.getName());
  }

  private static <T> CommandSet echo(Class<T> service) {
    Object echo =
        Proxy.newProxyInstance(
            service.getClassLoader(),
            new Class<?>[] {service},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "mono" -> Mono.just(arguments[0]);
                  case "flux" -> Flux.just(arguments[0]);
                  case "future" -> CompletableFuture.completedFuture(arguments[0]);
                  default -> arguments[0];
                });
    return named(service).serve(service, service.cast(echo));
  }
}
