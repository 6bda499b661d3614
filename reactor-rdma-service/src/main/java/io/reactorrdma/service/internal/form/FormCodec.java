package io.reactorrdma.service.internal.form;

import io.reactorrdma.service.RespCodec;
import java.lang.reflect.Type;

/** A codec that can examine a type before any value travels. */
public interface FormCodec extends RespCodec {
  /** Returns the form of a type that it supports, or throws an IllegalArgumentException. */
  Word formOf(Type type, Use use);
}
