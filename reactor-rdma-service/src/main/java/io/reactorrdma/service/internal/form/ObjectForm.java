package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A result that is declared as Object. A stock client gets the form of the value's own class. A
 * typed caller could not tell those apart, so it gets all but text and longs from the codec of
 * Object, behind a mark. Thread-safe.
 */
final class ObjectForm extends Form {
  private static final RespValue MARK = RespValue.simple("reactor.object");

  private final Forms forms;
  private final @Nullable Word coded;
  private final Map<Class<?>, Form> byClass = new ConcurrentHashMap<>();

  ObjectForm(Forms forms, @Nullable Word coded) {
    super(Shape.of(Object.class.getSimpleName()));
    this.forms = forms;
    this.coded = coded;
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    if (typed && !(value instanceof String || value instanceof Long)) {
      return RespValue.array(MARK, coded().toReply(value, true));
    } else if (value.getClass() == Object.class) {
      throw new IllegalArgumentException("a plain Object is not data");
    }
    return byClass
        .computeIfAbsent(value.getClass(), type -> forms.reply(type, Use.WRITE))
        .toReply(value, false);
  }

  /** Any other server's reply becomes the nearest of Java's own values. */
  @Override
  protected @Nullable Object read(RespValue reply) throws IOException {
    RespValue plain = reply.plain();
    if (plain instanceof RespValue.Int) {
      return plain.asLong();
    } else if (plain instanceof RespValue.Real) {
      return plain.asDouble();
    } else if (plain instanceof RespValue.Bool truth) {
      return truth.value();
    } else if (plain instanceof RespValue.MapValue map) {
      Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
      for (Map.Entry<RespValue, RespValue> entry : map.entries()) {
        entries.put(fromReply(entry.getKey()), fromReply(entry.getValue()));
      }
      return entries;
    } else if (!(plain instanceof RespValue.Array || plain instanceof RespValue.SetValue)) {
      return Scalar.TEXT.read(plain);
    }
    List<RespValue> replies = plain.asList();
    if (isMarked(plain)) {
      return coded().fromReply(replies.get(1));
    }
    List<@Nullable Object> elements = new ArrayList<>(replies.size());
    for (RespValue each : replies) {
      elements.add(fromReply(each));
    }
    return elements;
  }

  @Override
  public long heapBytes(RespValue reply, boolean alone) {
    return isMarked(reply) ? coded().heapBytes(reply.asList().get(1), alone) : 0;
  }

  private static boolean isMarked(RespValue reply) {
    return reply instanceof RespValue.Array array
        && array.elements().size() == 2
        && MARK.equals(array.elements().get(0));
  }

  private Word coded() {
    return coded == null ? forms.word(Object.class, Use.BOTH) : coded;
  }
}
