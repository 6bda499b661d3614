package io.reactorrdma.resp;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RespExceptionTest {
  @Test
  void standardErrorsAreInValkeysWords() {
    assertThat(RespException.syntaxError()).hasMessage("ERR syntax error");
    assertThat(RespException.notAnInteger())
        .hasMessage("ERR value is not an integer or out of range");
    assertThat(RespException.notAFloat()).hasMessage("ERR value is not a valid float");
    assertThat(RespException.wrongNumberOfArguments("CLIENT|SetName"))
        .hasMessage("ERR wrong number of arguments for 'client|setname' command");
  }
}
