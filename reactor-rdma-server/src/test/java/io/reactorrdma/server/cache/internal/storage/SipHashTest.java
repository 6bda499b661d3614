package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.resp.RespValue.bulk;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SipHashTest {
  @Test
  void theHashIsSipHash13() {
    // CPython's hash of bytes with PYTHONHASHSEED=0 is SipHash-1-3 with a key of zeros.
    assertThat(new SipHash(0, 0).hash(bulk("key:000000000001!").asBytes()))
        .isEqualTo(-7289912983191442935L);
  }
}
