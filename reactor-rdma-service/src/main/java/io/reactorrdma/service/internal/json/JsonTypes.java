package io.reactorrdma.service.internal.json;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.reactorrdma.internal.Text;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Use;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.json.JsonMapper;

/** Visits every type that a declared type can hold, as a mapper sees it. Immutable. */
final class JsonTypes {
  /** What the visit found. */
  record Survey(Shape shape, Prices prices) {}

  /** A part of a value, and the part that holds it. */
  private record Place(String path, JavaType type, @Nullable Place parent) {
    boolean isInside(JavaType other) {
      return parent != null && (parent.type.equals(other) || parent.isInside(other));
    }
  }

  /** Types that refer to one another have paths without number. Deeper parts are not compared. */
  private static final int MAX_SHAPE_CHARS = 16 * 1024;

  private final JsonMapper mapper;

  JsonTypes(JsonMapper mapper) {
    this.mapper = mapper;
  }

  /** Tells whether a property's author has chosen its JSON, and so answers for it. */
  static boolean isCustomized(BeanProperty property) {
    return property.getAnnotation(JsonSerialize.class) != null
        || property.getAnnotation(JsonDeserialize.class) != null
        || property.getAnnotation(JsonTypeInfo.class) != null;
  }

  /** Throws an {@link IllegalArgumentException}, which names the part, if one cannot travel. */
  Survey survey(JavaType root, Use use) {
    return examining(use, examiner -> survey(root, examiner));
  }

  /** Returns the classes that a type's values can arrive as, or null if that needs no check. */
  @Nullable Set<Class<?>> classesOf(JavaType type) {
    return type.isFinal() ? null : examining(Use.WRITE, examiner -> examiner.classesOf(type));
  }

  private <T extends @Nullable Object> T examining(Use use, Function<Examiner, T> work) {
    try (JsonParser parser = mapper.createParser("");
        JsonGenerator generator = mapper.createGenerator(OutputStream.nullOutputStream())) {
      return work.apply(
          new Examiner(
              mapper,
              (DeserializationContext) parser.objectReadContext(),
              (SerializationContext) generator.objectWriteContext(),
              use));
    }
  }

  private static Survey survey(JavaType root, Examiner examiner) {
    Map<JavaType, Examiner.Node> seen = new HashMap<>();
    Map<String, String> kinds = new LinkedHashMap<>();
    Prices prices = Prices.FREE;
    int chars = 0;
    Queue<Place> places = new ArrayDeque<>();
    places.add(new Place("", root, null));
    for (Place place; (place = places.poll()) != null; ) {
      Examiner.Node node = seen.get(place.type);
      boolean first = node == null;
      if (node == null) {
        node = examine(examiner, place, root);
        seen.put(place.type, node);
        prices = prices.and(node.prices());
      }
      boolean described = chars < MAX_SHAPE_CHARS;
      // Siblings are described together, or the peer would think that some were missing.
      if (place.parent == null || kinds.containsKey(place.path)) {
        kinds.put(place.path, node.kind());
      } else {
        described = false;
      }
      if (first || (described && !place.isInside(place.type))) {
        for (Map.Entry<String, JavaType> part : node.parts().entrySet()) {
          String path = place.path + Shape.STEP + Text.printable(part.getKey());
          places.add(new Place(path, part.getValue(), place));
          if (described) {
            kinds.put(path, "");
            chars += path.length();
          }
        }
      }
    }
    return new Survey(new Shape(kinds), prices);
  }

  private static Examiner.Node examine(Examiner examiner, Place place, JavaType root) {
    String problem;
    try {
      return examiner.examine(place.type);
    } catch (JacksonException e) {
      problem =
          "Jackson cannot use a %s: %s".formatted(place.type.toCanonical(), e.getOriginalMessage());
    } catch (IllegalArgumentException e) {
      problem = String.valueOf(e.getMessage());
    }
    throw new IllegalArgumentException(
        place.parent == null
            ? problem
            : "%s. It is at %s in %s"
                .formatted(problem, Shape.show(place.path), root.getRawClass().getSimpleName()));
  }
}
