package io.reactorrdma.verbs.disni;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DisniProviderTest {
  @Test
  void aMissingEpollLibraryIsNamed() {
    assertThat(DisniProvider.noEpoll(new UnsatisfiedLinkError()))
        .hasMessageContaining("Add io.netty:netty-transport-native-epoll");
  }

  @Test
  void mixedNettyVersionsAreNotTakenForAMissingLibrary() {
    Throwable mixed = new ExceptionInInitializerError(new NoSuchMethodError());

    assertThat(DisniProvider.noEpoll(mixed))
        .hasMessageContaining("differ in version")
        .hasMessageNotContaining("Add ")
        .hasCause(mixed);
  }
}
