package io.reactorrdma.service.internal.form;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one class of exception travels: as its message and its fields, by name. Its cause and its
 * stack trace stay at the server. Immutable.
 *
 * <p>The receiver makes it as Java's serialization would, with none of its own constructors, which
 * often build the message from something that they do not keep.
 */
public final class Thrown {
  private record Slot(Field field, Form form) {}

  private final Class<? extends Throwable> type;
  private final Map<String, Slot> slots = new LinkedHashMap<>();
  private final Constructor<?> maker;

  /** Gives the message that the constructor passed up, or is null if getMessage does. */
  private final @Nullable MethodHandle storedMessage;

  /** Throws an {@link IllegalArgumentException} if the exception would not arrive as itself. */
  public Thrown(Class<? extends Throwable> type, Forms forms) {
    this.type = type;
    Class<?> topmost = null;
    try {
      for (Class<?> each = type; each != Throwable.class; each = each.getSuperclass()) {
        topmost = Types.isJdks(each) ? topmost : each;
        for (Field field : each.getDeclaredFields()) {
          if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
              && !field.isSynthetic()) {
            add(field, forms);
          }
        }
      }
      maker = makerOf(type);
      storedMessage =
          topmost == null
              ? null
              : MethodHandles.privateLookupIn(topmost, MethodHandles.lookup())
                  .findSpecial(
                      topmost.getSuperclass(),
                      "getMessage",
                      MethodType.methodType(String.class),
                      topmost);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "Open the package of " + type.getName() + " to reactor-rdma", e);
    }
  }

  private void add(Field field, Forms forms) throws IllegalAccessException {
    Class<?> declaring = field.getDeclaringClass();
    if (Types.isJdks(declaring)) {
      throw new IllegalArgumentException(
          "A %s has fields that the JDK keeps to itself. Throw an exception of your own"
              .formatted(declaring.getName()));
    } else if (!field.trySetAccessible()) {
      throw new IllegalAccessException(field.toString());
    }
    Thrown.class.getModule().addReads(declaring.getModule());
    try {
      Type held = Types.bounded(GenericTypeReflector.getExactFieldType(field, type));
      Slot slot = new Slot(field, forms.reply(held, Use.BOTH));
      // A subclass may hide a field.
      boolean hidden = slots.containsKey(field.getName());
      slots.put(hidden ? declaring.getSimpleName() + "." + field.getName() : field.getName(), slot);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The field '%s' of %s cannot travel, so mark it transient or change it. %s"
              .formatted(field.getName(), type.getName(), e.getMessage()),
          e);
    }
  }

  /** The JDK exports this factory for serialization libraries, though javac hides it by release. */
  private static Constructor<?> makerOf(Class<?> type) throws ReflectiveOperationException {
    Thrown.class.getModule().addReads(type.getModule());
    Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
    return (Constructor<?>)
        factory
            .getMethod("newConstructorForSerialization", Class.class, Constructor.class)
            .invoke(
                factory.getMethod("getReflectionFactory").invoke(null),
                type,
                Throwable.class.getConstructor(String.class));
  }

  public Class<? extends Throwable> type() {
    return type;
  }

  public boolean canBeMade() {
    return !Modifier.isAbstract(type.getModifiers());
  }

  /** Returns the shape of its fields, as if it were a record. */
  public Shape shape() {
    Shape shape = Shape.of("an exception");
    for (Map.Entry<String, Slot> slot : slots.entrySet()) {
      shape = shape.with(slot.getKey(), slot.getValue().form.shape());
    }
    return shape;
  }

  /** Returns an exception's message, and then the map of its fields. */
  public RespValue write(Throwable error) throws IOException {
    Map<String, RespValue> fields = new LinkedHashMap<>();
    try {
      for (Map.Entry<String, Slot> entry : slots.entrySet()) {
        Slot slot = entry.getValue();
        fields.put(entry.getKey(), slot.form.replier().write(slot.field.get(error), true));
      }
      String message =
          storedMessage == null ? error.getMessage() : (String) storedMessage.invoke(error);
      return RespValue.array(
          message == null ? RespValue.nil() : RespValue.bulk(Utf8.encode(message)),
          RespValue.map(fields));
    } catch (Throwable e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Returns what {@link #write} gives for an exception that has only this message. */
  public static RespValue ofMessage(String message) {
    return RespValue.array(RespValue.bulk(message), RespValue.map(Map.of()));
  }

  /** Reads what {@link #write} gave. A field that is not there is null, zero, false or empty. */
  public Throwable read(RespValue sent, Decoding decoding) throws IOException {
    RespValue message = sent.asList().get(0);
    Map<String, RespValue> fields = sent.asList().get(1).asMap();
    try {
      Object error = maker.newInstance(message.isNil() ? null : Utf8.decode(message.asBytes()));
      for (Map.Entry<String, Slot> entry : slots.entrySet()) {
        Slot slot = entry.getValue();
        RespValue value = fields.getOrDefault(entry.getKey(), RespValue.nil());
        Object read = slot.form.reader().read(value, decoding);
        if (read != null) {
          slot.field.set(error, read);
        }
      }
      return type.cast(error);
    } catch (ReflectiveOperationException e) {
      throw new IOException("cannot make a " + type.getName(), e);
    }
  }
}
