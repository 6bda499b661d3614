package io.reactorrdma.connection.internal.cards;

import java.util.List;
import java.util.regex.Pattern;

/** Reads the setting {@code cards}: "all", the names to use, or "^" and the names to leave out. */
public final class CardChoice {
  public static final String ALL = "all";

  /** The kernel's names have at most 63 bytes. */
  private static final Pattern NAME = Pattern.compile("[\\w.-]{1,63}");

  private CardChoice() {}

  /** Returns the setting without its spaces, or throws an error that shows the right form. */
  public static String checked(String setting) {
    boolean leavesOut = setting.strip().startsWith("^");
    List<String> names = names(setting.strip());
    if (!names.stream().allMatch(NAME.asMatchPredicate())
        || (names.contains(ALL) && (leavesOut || names.size() > 1))) {
      throw new IllegalArgumentException(
          "cards must be 'all', the devices to use as in 'mlx5_0,mlx5_1', or those to leave out as in '^mlx5_2', with no port numbers; not '%s'"
              .formatted(setting));
    }
    return (leavesOut ? "^" : "") + String.join(",", names);
  }

  /** Returns whether a setting that has been {@linkplain #checked checked} allows a device. */
  public static boolean allows(String setting, String device) {
    return setting.equals(ALL) || names(setting).contains(device) != setting.startsWith("^");
  }

  private static List<String> names(String setting) {
    return List.of(setting.substring(setting.startsWith("^") ? 1 : 0).split(",", -1)).stream()
        .map(String::strip)
        .toList();
  }
}
