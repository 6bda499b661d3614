package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.error;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.resp.RespValue;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What cannot be compared with Valkey's answers, because it describes this server. */
class BuiltInCommandsTest {
  @RegisterExtension final Served served = new Served();
  private final RespHandler.Builder builder = RespHandler.builder();

  @Test
  void clientListDescribesEachConnection() {
    Peer peer = served.start(builder);
    Peer other = served.connect();
    long id = other.call("HELLO 3 SETNAME worker").asMap().get("id").asLong();
    other.call("CLIENT SETINFO lib-name mine");
    other.call("SELECT 4");
    assertThat(other.call("CLIENT ID")).isEqualTo(integer(id)).isNotEqualTo(peer.call("CLIENT ID"));
    assertThat(peer.call("CLIENT LIST").asString().lines()).hasSize(2);
    assertThat(peer.call("CLIENT LIST TYPE pubsub").asString()).isEmpty();
    assertThat(peer.call("CLIENT LIST ID " + id).asString().lines())
        .singleElement()
        .asString()
        .contains(
            "id=" + id,
            "addr=127.0.0.1:",
            "name=worker",
            "db=4",
            "resp=3",
            "cmd=client|id",
            "lib-name=mine");
  }

  @Test
  void commandDescribesTheUsersRoutesAndTheirSubcommands() {
    Peer peer = served.start(builder.immediate("Order Get", -3, request -> bulk(request.name())));
    assertThat(peer.call("ORDER get 1")).isEqualTo(bulk("order|get"));
    assertThat(peer.call("ORDER"))
        .isEqualTo(error("ERR wrong number of arguments for 'order' command"));
    assertThat(peer.call("ORDER HELP").asList()).contains(RespValue.simple("ORDER GET"));
    assertThat(peer.call("COMMAND").asList()).hasSize((int) peer.call("COMMAND COUNT").asLong());
    assertThat(peer.call("COMMAND LIST").asList()).contains(bulk("order|get"), bulk("ping"));
    List<RespValue> described = peer.call("COMMAND INFO order nope").asList();
    assertThat(described.get(0).asList().get(9).asList().get(0).asList())
        .startsWith(bulk("order|get"), integer(-3));
    assertThat(described.get(1).isNil()).isTrue();
  }

  @Test
  void infoAndConfigIncludeWhatTheUserAdds() {
    Peer peer =
        served.start(
            builder
                .info("Shop", () -> Map.of("motto", "a\r\nb:1"))
                .config("Shop-Size", "9")
                .maxClients(7));
    assertThat(peer.call("INFO shop")).isEqualTo(bulk("# Shop\r\nmotto:a  b:1\r\n"));
    assertThat(peer.call("INFO").asString())
        .contains("# Server\r\n", "loading:0\r\n", "connected_clients:1\r\n");
    assertThat(peer.call("CONFIG GET SHOP-* maxclients").asMap())
        .isEqualTo(Map.of("shop-size", bulk("9"), "maxclients", bulk("7")));
  }

  @Test
  void aRouteReplacesTheBuiltInOfItsName() {
    assertThat(served.start(builder.immediate("ping", 1, request -> ok())).call("PING"))
        .isEqualTo(ok());
  }

  @Test
  void clientsPastTheLimitAreToldSoUntilOneLeaves() {
    Peer first = served.start(builder.maxClients(1));
    first.call("PING");
    Peer second = served.connect();
    assertThat(second.read()).isEqualTo(error("ERR max number of clients reached"));
    assertThat(second.read()).isNull();
    first.close();
    await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> !served.connect().call("PING").isError());
  }

  @Test
  void anErrorRepeatsNoControlCharacters() {
    assertThat(served.start(builder).call("\"a\\x1b[2J\" \"%n\\r\\n\""))
        .isEqualTo(error("ERR unknown command 'a [2J', with args beginning with: '%n  ' "));
  }

  @Test
  void onlyTheWholePasswordOfTheDefaultUserIsAccepted() {
    Peer peer = served.start(builder.authenticator(Authenticator.password("secret")));
    for (String wrong : List.of("secre", "secret2", "\"\"", "other secret")) {
      assertThat(peer.call("AUTH " + wrong).asString()).startsWith("WRONGPASS");
    }
    assertThat(peer.call("PING").asString()).startsWith("NOAUTH");
    assertThat(peer.call("AUTH secret")).isEqualTo(ok());
  }

  @Test
  void mistakesInSettingUpAreNamedAtOnce() {
    builder.immediate("A", 1, request -> ok());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.immediate("a", 1, r -> ok()))
        .withMessageContaining("already");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.immediate("B", 0, r -> ok()))
        .withMessageContaining("counts its name");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.immediate("", 1, r -> ok()))
        .withMessageContaining("one or two words");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.maxClients(0))
        .withMessageContaining("maxClients");
  }
}
