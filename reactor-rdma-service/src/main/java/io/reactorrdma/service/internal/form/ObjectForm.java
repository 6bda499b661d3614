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
final class ObjectForm {
  private static final RespValue MARK = RespValue.simple("reactor.object");

  final Form form = Form.of(Shape.of(Object.class), this::write, this::read);

  private final Forms forms;
  private final @Nullable Word coded;
  private final Map<Class<?>, Form> byClass = new ConcurrentHashMap<>();

  /** Takes the codec's word, or null to refuse a value only when it needs one. */
  ObjectForm(Forms forms, @Nullable Word coded) {
    this.forms = forms;
    this.coded = coded;
  }

  private RespValue write(Object value, boolean typed) throws IOException {
    if (typed && !(value instanceof String || value instanceof Long)) {
      return RespValue.array(MARK, coded().replier().write(value, true));
    } else if (value.getClass() == Object.class) {
      throw new IllegalArgumentException("a plain Object is not data");
    }
    Form own = byClass.computeIfAbsent(value.getClass(), type -> forms.reply(type, Use.WRITE));
    return own.replier().write(value, false);
  }

  /** Any other server's reply becomes the nearest of Java's own values. */
  private @Nullable Object read(RespValue reply, Decoding decoding) throws IOException {
    RespValue plain = reply.plain();
    if (plain instanceof RespValue.Int) {
      return plain.asLong();
    } else if (plain instanceof RespValue.Real) {
      return plain.asDouble();
    } else if (plain instanceof RespValue.Bool truth) {
      return truth.value();
    } else if (plain instanceof RespValue.MapValue) {
      return ContainerForm.fill(new LinkedHashMap<>(), plain, List.of(form, form), decoding);
    } else if (!(plain instanceof RespValue.Array || plain instanceof RespValue.SetValue)) {
      return Utf8.decode(plain.asBytes());
    }
    List<RespValue> replies = plain.asList();
    return replies.size() == 2 && MARK.equals(replies.get(0))
        ? coded().reader().read(replies.get(1), decoding)
        : ContainerForm.fill(new ArrayList<>(), plain, List.of(form), decoding);
  }

  private Form coded() {
    return (coded == null ? forms.word(Object.class, Use.BOTH) : coded).form();
  }
}
