package io.reactorrdma.service;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.Argument.Count;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;

/**
 * Which words of a call reach which parameter of a served method. It is worked out once for each
 * signature that callers have, so a call carries no names. Immutable.
 */
final class Binding {
  static final int ABSENT = -1;

  /** Whether the caller is one of our own proxies, and not a stock client. */
  final boolean typed;

  /** Why no such call can work. Empty if one can. */
  final List<String> differences = new ArrayList<>();

  /** For each of the server's arguments, the place of the caller's, or {@link #ABSENT}. */
  final int[] places;

  /** Each of the server's arguments, in the form in which the caller sends it. */
  final Argument[] readers;

  private final ServiceMethod method;
  private final int sent;
  private final Count last;

  /** The words at the end of a call that are not arguments. */
  private final int trailing;

  /** Binds by position, for a stock client. */
  Binding(ServiceMethod method) {
    this.method = method;
    typed = false;
    trailing = 0;
    readers = method.arguments.toArray(Argument[]::new);
    sent = readers.length;
    places = IntStream.range(0, sent).toArray();
    // If it cannot stream, the words that follow the arguments are its upload.
    last = method.upload != null ? Count.REST : sent == 0 ? Count.ONE : readers[sent - 1].count;
  }

  /**
   * Binds by name, or by position if either end lacks its names.
   *
   * @param withText whether such calls have the signature's text as their last word
   */
  Binding(ServiceMethod method, Signature caller, boolean withText) {
    this.method = method;
    typed = true;
    trailing = withText ? 1 : 0;
    readers = method.arguments.toArray(Argument[]::new);
    sent = caller.parameters().size();
    last = sent == 0 ? Count.ONE : caller.parameters().get(sent - 1).count();
    Signature own = method.signature();
    boolean byName = own.hasNames() && caller.hasNames();
    places = new int[readers.length];
    for (int i = 0; i < places.length; i++) {
      places[i] = byName ? placeByName(own, caller, i) : i < sent ? i : ABSENT;
      if (places[i] != ABSENT) {
        Signature.Parameter other = caller.parameters().get(places[i]);
        readers[i] = readers[i].sentAs(other.count());
        note(readers[i].shape().differenceFrom(other.shape(), true, own.label(i)));
      } else if (!readers[i].mayBeAbsent()) {
        note("the caller has no %s, which is not nullable or optional".formatted(own.label(i)));
      }
    }
    // With no names, the one that is left over may have been dropped from any place.
    if (!byName && sent > places.length && (sent > places.length + 1 || last == Count.ONE)) {
      note(
          "the server has no %s. To bind by name, compile both ends with -parameters"
              .formatted(caller.label(places.length)));
    }
    compareUploads(own.upload(), caller.upload());
    note(own.result().differenceFrom(caller.result(), false, "the result"));
  }

  private int placeByName(Signature own, Signature caller, int index) {
    String name = own.parameters().get(index).name();
    int place = caller.indexOf(name);
    if (place != ABSENT || index >= sent) {
      return place;
    }
    Signature.Parameter other = caller.parameters().get(index);
    if (own.indexOf(other.name()) != ABSENT) {
      return ABSENT;
    } else if (!method.shared) {
      // A class that only matches the caller's interface has names of its own.
      boolean longerIsCallers = sent > readers.length;
      Count lastOfLonger = longerIsCallers ? last : readers[readers.length - 1].count;
      if (Math.abs(sent - readers.length) > (lastOfLonger == Count.ONE ? 0 : 1)) {
        note(
            "the caller has no %s, and its other parameters differ in number, so no place can stand for it"
                .formatted(own.label(index)));
      }
      return index;
    } else if (readers[index].sentAs(other.count()).shape().differenceFrom(other.shape(), true, "")
        != null) {
      return ABSENT;
    }
    note(
        ("parameter %d is '%s' at the caller, and '%s' at the server. If it was renamed, keep the old"
                + " name with @RespName; if it is new, give it another place")
            .formatted(index + 1, other.name(), name));
    return index;
  }

  private void compareUploads(@Nullable Shape own, @Nullable Shape callers) {
    if (own != null && callers != null) {
      note(own.differenceFrom(callers, true, "the upload"));
    } else if (own != null || callers != null) {
      note("only the " + (own == null ? "caller" : "server") + " has an upload");
    }
  }

  private void note(@Nullable String difference) {
    if (difference != null) {
      differences.add(difference);
    }
  }

  /**
   * Returns the values of the method's parameters, or throws the error to reply with.
   *
   * @param uploadOn where an upload's elements are signalled, or null for the event loop
   */
  @Nullable Object[] read(Request request, Decoding decoding, @Nullable Scheduler uploadOn) {
    int first = method.nameWords;
    int end = request.size() - trailing;
    int surplus = end - first - sent;
    if (surplus < (last == Count.ONE || method.upload != null ? 0 : -1)
        || (surplus > 0
            && (last != Count.REST || (method.upload != null && request.hasUpload())))) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    @Nullable Object[] values = method.newValues(request.session());
    for (int i = 0; i < readers.length; i++) {
      Argument reader = readers[i];
      values[reader.index] =
          places[i] == ABSENT
              ? reader.absent()
              : reader.read(request, first + places[i], end, decoding);
    }
    Upload upload = method.upload;
    if (upload != null) {
      values[upload.index] =
          typed || request.hasUpload()
              ? upload.receive(request, typed, uploadOn)
              : upload.ofWords(request, first + sent);
    }
    return values;
  }
}
