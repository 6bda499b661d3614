package io.reactorrdma.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.api.RespName;
import io.reactorrdma.api.RespService;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Versions of one interface that run side by side. */
@SuppressWarnings("SameNameButDifferent") // Versions of one type have one name.
class VersionsTest {
  /** An application's own strictness must not stop an upgrade. */
  private static final RespServices SERVICES =
      RespServices.create()
          .codec(
              JsonCodec.create(
                  JsonMapper.builder()
                      .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                      .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
                      .build()));

  @RegisterExtension final Ends ends = new Ends();

  @RespService("orders")
  interface Older {
    record Order(String item, long cents) {}

    String place(String item, int count, @Nullable String note);

    String tag(String order, List<String> tags);

    String greet(String name, Optional<String> title);

    String cancel(String order);

    Order echo(Order order);
  }

  @RespService("orders")
  interface Newer {
    record Order(
        String item, long cents, String note, int count, boolean gift, Optional<String> coupon) {}

    String place(Optional<Long> limit, int count, String item);

    String tag(List<String> tags, String order, @Nullable Boolean replace);

    String greet(@Nullable String title, String name, String... more);

    @RespName("cancel")
    String withdraw(@RespName("order") String id);

    Order echo(Order order);

    String added();
  }

  /** Each method gives the text of its arguments, or else its argument. */
  private <S, C> C connect(Class<S> served, Class<C> called) {
    Object echo =
        Proxy.newProxyInstance(
            served.getClassLoader(),
            new Class<?>[] {served},
            (proxy, method, arguments) ->
                method.getReturnType() == String.class
                    ? Arrays.deepToString(arguments)
                    : arguments[0]);
    return SERVICES.client(
        called,
        ends.serveAndConnect(
            RespHandler.builder().include(SERVICES.serve(served, served.cast(echo)))));
  }

  @Test
  void anOlderCallerWorksWithANewerServer() {
    Older older = connect(Newer.class, Older.class);
    // The first call of each method sends its signature, and the second does not.
    for (int round = 0; round < 2; round++) {
      assertThat(older.place("tea", 2, "soon")).isEqualTo("[Optional.empty, 2, tea]");
      assertThat(older.tag("o1", List.of("a", "b"))).isEqualTo("[[a, b], o1, null]");
      assertThat(older.tag("o1", List.of())).isEqualTo("[[], o1, null]");
      assertThat(older.greet("Ann", Optional.of("Dr"))).isEqualTo("[Dr, Ann, []]");
      assertThat(older.greet("Ann", Optional.empty())).isEqualTo("[null, Ann, []]");
      assertThat(older.cancel("o1")).isEqualTo("[o1]");
      assertThat(older.echo(new Older.Order("tea", 5))).isEqualTo(new Older.Order("tea", 5));
    }
  }

  @Test
  void aNewerCallerWorksWithAnOlderServer() {
    Newer newer = connect(Older.class, Newer.class);
    for (int round = 0; round < 2; round++) {
      assertThat(newer.place(Optional.of(9L), 2, "tea")).isEqualTo("[tea, 2, null]");
      assertThat(newer.tag(List.of("a", "b"), "o1", true)).isEqualTo("[o1, [a, b]]");
      assertThat(newer.greet("Dr", "Ann", "x", "y")).isEqualTo("[Ann, Optional[Dr]]");
      assertThat(newer.greet(null, "Ann")).isEqualTo("[Ann, Optional.empty]");
      assertThat(newer.withdraw("o1")).isEqualTo("[o1]");
      assertThat(newer.echo(new Newer.Order("tea", 5, "soon", 2, true, Optional.of("c"))))
          .isEqualTo(new Newer.Order("tea", 5, null, 0, false, Optional.empty()));
    }
  }

  @RespService("orders")
  interface Boxed {
    record Order(String item, @Nullable Long cents) {}

    Order echo(Order order);
  }

  @Test
  void aNullThatWasSentDoesNotBecomeZero() {
    assertThatThrownBy(() -> connect(Older.class, Boxed.class).echo(new Boxed.Order("tea", null)))
        .hasMessageContaining("parameter 'order' is not a valid Order: at cents");
  }

  @Test
  void anOptionalMayHaveAnyPlace() {
    Newer newer = connect(Newer.class, Newer.class);
    assertThat(newer.place(Optional.of(9L), 2, "tea")).isEqualTo("[Optional[9], 2, tea]");
    assertThat(newer.place(Optional.empty(), 2, "tea")).isEqualTo("[Optional.empty, 2, tea]");
  }

  @SuppressWarnings("serial")
  interface First {
    enum State {
      OPEN
    }

    record Order(State state) {}

    final class Gone extends Exception {
      int days;
    }

    Order order();

    State state();

    void drop(String kept, String dropped);

    void loosen(String text);

    void widen(int count);

    void rename(@Nullable String note);

    void fail() throws Gone;

    void removed();
  }

  @SuppressWarnings("serial")
  interface Second {
    enum State {
      OPEN,
      HELD
    }

    record Order(State state) {}

    final class Gone extends Exception {
      String days;
    }

    Order order();

    State state();

    void drop(String kept);

    void loosen(@Nullable String text);

    void widen(long count);

    void rename(@Nullable String remark);

    void fail() throws Gone;
  }

  @Test
  void theHelperFindsWhatWouldFailInEachDirection() {
    SERVICES.assertCompatible(Older.class, Newer.class);
    assertThat(SERVICES.differences(Newer.class, Older.class))
        .containsExactly("ORDERS ADDED: the server has no such method");

    assertThat(SERVICES.differences(First.class, Second.class))
        .map(each -> each.split("\\. ", 2)[0])
        .containsExactly(
            "FAIL: the error GONE at 'days' is Integer at the caller, and String at the server",
            "ORDER: the result at 'state' may be HELD, which its receiver lacks",
            "REMOVED: the server has no such method",
            "RENAME: parameter 1 is 'note' at the caller, and 'remark' at the server",
            "STATE: the result may be HELD, which its receiver lacks");
    assertThatThrownBy(() -> SERVICES.assertCompatible(First.class, Second.class))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll(
            "older caller, newer server: REMOVED",
            "newer caller, older server: DROP: the caller has no parameter 'dropped'",
            "LOOSEN: parameter 'text' may be null or absent only at the caller",
            "WIDEN: parameter 'count' is sent as Long, and may not fit its receiver's Integer");
  }

  interface Named {
    String transfer(String to, String from, @Nullable String note);
  }

  interface Shorter {
    String transfer(String to);
  }

  @Test
  void withoutParameterNamesACallGoesByPosition(@TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Bare.java"),
            "public interface Bare { String transfer(String from, String to); }");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", "" + folder, "" + source))
        .isZero();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      Class<?> bare = loader.loadClass("Bare");

      assertThat(bare.getMethods()[0].invoke(connect(Named.class, bare), "a", "b"))
          .isEqualTo("[a, b, null]");
      assertThatThrownBy(() -> bare.getMethods()[0].invoke(connect(Shorter.class, bare), "a", "b"))
          .cause()
          .hasMessageContainingAll("the server has no parameter 2", "-parameters");
      assertThat(SERVICES.differences(bare, Named.class))
          .singleElement()
          .asString()
          .contains("a move would go unseen");
    }
  }
}
