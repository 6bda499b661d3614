package io.reactorrdma.spring.internal.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaException;
import java.net.BindException;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import reactor.netty.ChannelBindException;

/** The failures are made by hand, and no socket is opened. */
class RdmaFailureAnalyzerTest {
  private static String actionFor(String host, Throwable cause) {
    Throwable bind = ChannelBindException.fail(InetSocketAddress.createUnresolved(host, 1), cause);
    return new RdmaFailureAnalyzer()
        .analyze(new ListenException("the.prefix", RdmaSettings.defaults(), bind))
        .getAction();
  }

  @Test
  void anAddressInUseIsKnownByItsTypeInAnyLanguage() {
    assertThat(actionFor("127.0.0.1", new BindException("Adresse déjà utilisée")))
        .isEqualTo("Stop what listens there, or change the.prefix.port.");
  }

  @Test
  void anotherFailureWithTheSameWordsIsNotTakenForIt() {
    assertThat(actionFor("127.0.0.1", new RdmaException("The device is already in use")))
        .contains("Set the.prefix.host");
  }

  @Test
  void anAddressThatThisHostLacksIsNotTakenForIt() {
    assertThat(actionFor("192.0.2.255", new BindException("Cannot assign requested address")))
        .contains("Set the.prefix.host");
  }
}
