package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;

/** How the values of a type fit in one word, so that they can be arguments too. Immutable. */
public record Word(Form form, Form.Writer<byte[]> writer, Form.Reader<byte[]> reader) {
  /** Returns a word whose reply is the same bytes. */
  public static Word of(Shape shape, Form.Writer<byte[]> writer, Form.Reader<byte[]> reader) {
    Form bulk =
        Form.of(
            shape,
            (value, typed) -> RespValue.bulk(writer.write(value, typed)),
            (reply, decoding) -> reader.read(reply.asBytes(), decoding));
    return new Word(bulk, writer, reader);
  }
}
