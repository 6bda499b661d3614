package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An enum, as the names of its constants. Immutable. */
final class EnumForm extends Word {
  private static final int MAX_NAME_BYTES = 1024;

  private final Map<String, Object> constants = new HashMap<>();

  EnumForm(Class<?> type) {
    super(Shape.of(type.getSimpleName()));
    if (type.isEnum()) {
      for (Object constant : type.getEnumConstants()) {
        constants.put(((Enum<?>) constant).name(), constant);
      }
    }
  }

  @Override
  public byte[] toWord(Object value, boolean typed) {
    return ((Enum<?>) value).name().getBytes(UTF_8);
  }

  /** A stock client may use any case, unless that leaves a choice, as between mB and MB. */
  @Override
  public Object fromWord(byte[] word, boolean typed) {
    String name = new String(word, 0, Math.min(word.length, MAX_NAME_BYTES), UTF_8);
    Object exact = constants.get(name);
    if (exact != null) {
      return exact;
    }
    List<Map.Entry<String, Object>> alike =
        constants.entrySet().stream()
            .filter(constant -> !typed && constant.getKey().equalsIgnoreCase(name))
            .toList();
    if (alike.size() != 1) {
      throw new IllegalArgumentException("it has no constant '" + Text.printable(word, 64) + "'");
    }
    return alike.get(0).getValue();
  }
}
