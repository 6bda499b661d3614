package io.reactorrdma.service.internal.json;

import io.reactorrdma.internal.Text;
import io.reactorrdma.service.internal.form.Shape;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;

/** What a visit to every type that a declared type can hold has found. Immutable. */
record Survey(Shape shape, Prices prices) {
  /** Types that refer to one another have paths without number. Deeper parts are not compared. */
  private static final int MAX_SHAPE_CHARS = 16 * 1024;

  /** A part of a value, the part that holds it, and whether the shape has room for it. */
  private record Place(String path, JavaType type, @Nullable Place parent, boolean described) {
    boolean isInside(JavaType other) {
      return parent != null && (parent.type.equals(other) || parent.isInside(other));
    }
  }

  /** Throws an {@link IllegalArgumentException}, which names the part, if one cannot travel. */
  static Survey of(JavaType root, Examiner examiner) {
    Map<JavaType, Examiner.Node> seen = new HashMap<>();
    Map<String, String> kinds = new LinkedHashMap<>();
    int chars = 0;
    Queue<Place> places = new ArrayDeque<>(List.of(new Place("", root, null, true)));
    while (!places.isEmpty()) {
      Place place = places.remove();
      boolean first = !seen.containsKey(place.type);
      Examiner.Node node = seen.computeIfAbsent(place.type, type -> examine(examiner, place, root));
      if (place.described) {
        kinds.put(place.path, node.kind());
        JavaType held = place.type.isReferenceType() ? place.type.getContentType() : place.type;
        Shape.addConstants(held.getRawClass(), place.path, kinds);
      }
      // Siblings are described together, or the peer would think that some were missing.
      boolean described = place.described && chars < MAX_SHAPE_CHARS && !place.isInside(place.type);
      if (first || described) {
        for (Map.Entry<String, JavaType> part : node.parts().entrySet()) {
          String path = place.path + Shape.STEP + Text.printable(part.getKey());
          places.add(new Place(path, part.getValue(), place, described));
          chars += described ? path.length() : 0;
        }
      }
    }
    return new Survey(
        new Shape(kinds),
        seen.values().stream().map(Examiner.Node::prices).reduce(Prices.FREE, Prices::and));
  }

  private static Examiner.Node examine(Examiner examiner, Place place, JavaType root) {
    try {
      return examiner.examine(place.type);
    } catch (JacksonException | IllegalArgumentException e) {
      String problem =
          e instanceof JacksonException jacksons
              ? "Jackson cannot use a %s: %s"
                  .formatted(place.type.toCanonical(), jacksons.getOriginalMessage())
              : e.getMessage();
      String where =
          ". It is at " + Shape.show(place.path) + " in " + root.getRawClass().getSimpleName();
      throw new IllegalArgumentException(place.parent == null ? problem : problem + where, e);
    }
  }
}
