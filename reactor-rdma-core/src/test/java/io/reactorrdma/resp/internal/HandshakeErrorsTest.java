package io.reactorrdma.resp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.resp.RespException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeErrorsTest {
  /** The texts are spelled out, because released servers and Valkey send exactly these. */
  @ParameterizedTest
  @CsvSource({
    "ERR max number of clients reached, true, false",
    "ERR max number of clients + cluster connections reached, true, false",
    "ERR server is shutting down, true, false",
    "LOADING Valkey is loading the dataset in memory, true, false",
    "NOPROTO unsupported protocol version, false, true",
    "ERR unknown command `HELLO`, false, true",
    "WRONGPASS invalid username-password pair or user is disabled., false, false"
  })
  void aRefusalSaysHowToGoOn(String text, boolean temporary, boolean resp2Only) {
    assertThat(HandshakeErrors.isTemporary(new RespException(text))).isEqualTo(temporary);
    assertThat(HandshakeErrors.meansResp2Only(new RespException(text))).isEqualTo(resp2Only);
  }
}
