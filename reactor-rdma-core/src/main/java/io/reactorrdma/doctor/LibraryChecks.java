package io.reactorrdma.doctor;

import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the native libraries among what the process has mapped, whatever the search path was. */
final class LibraryChecks {
  private LibraryChecks() {}

  /** Returns a check for each library that real RDMA needs, from the text of /proc/self/maps. */
  static List<Check> of(String maps) {
    List<String> files =
        maps.lines()
            .filter(line -> line.contains("/"))
            .map(line -> line.substring(line.lastIndexOf('/') + 1).replace(" (deleted)", ""))
            .toList();
    return List.of(
        check("libreactor-rdma", "libreactor-rdma-\\w+", files),
        check("libibverbs", "libibverbs", files),
        check("librdmacm", "librdmacm", files));
  }

  /**
   * Matches the whole name, since libreactor-rdma-shm-ARCH.so begins as libreactor-rdma-ARCH.so
   * does.
   */
  private static Check check(String library, String stem, List<String> files) {
    return files.stream()
        .filter(Pattern.compile(stem + "\\.so(\\.[0-9]+)*").asMatchPredicate())
        .findFirst()
        .map(file -> new Check("libraries", Status.OK, file + " is loaded", null))
        .orElseGet(
            () ->
                new Check(
                    "libraries",
                    Status.FAIL,
                    library + " is not loaded",
                    "See the fix for devices, below"));
  }
}
