package io.reactorrdma.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LibraryChecksTest {
  private static final String RDMA = "libreactor-rdma-x86_64.so";
  private static final String SHM = "libreactor-rdma-shm-x86_64.so";

  private static List<Check> withMapped(String... paths) {
    return LibraryChecks.of(
        Stream.of(paths)
            .map(path -> "7f00-7f10 r-xp 00000000 08:01 42      " + path)
            .collect(Collectors.joining("\n")));
  }

  @Test
  void aFileWhoseNameOnlyBeginsLikeALibrarysIsNotThatLibrary() {
    assertThat(
            withMapped(
                "/tmp/reactor-rdma1/" + SHM + " (deleted)",
                "/usr/lib/libibverbs/librxe-rdmav34.so",
                "/usr/lib/libibverbs-trace.so",
                "/usr/lib/librdmacm.so.debug",
                "[heap]"))
        .extracting(Check::status)
        .containsExactly(Status.FAIL, Status.FAIL, Status.FAIL);
  }

  @Test
  void eachLibraryIsNamedByItsOwnFile() {
    assertThat(
            withMapped(
                "/tmp/reactor-rdma1/" + SHM + " (deleted)",
                "/tmp/a folder/reactor-rdma2/" + RDMA + " (deleted)",
                "/usr/lib/libibverbs.so.1.14.44.0",
                "/usr/lib/librdmacm.so"))
        .extracting(Check::detail)
        .containsExactly(
            RDMA + " is loaded", "libibverbs.so.1.14.44.0 is loaded", "librdmacm.so is loaded");
  }
}
