package io.reactorrdma.spring.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespCodec;
import io.reactorrdma.service.RespServices;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/** Collects the {@link RespCodec} beans, and after them the application's Jackson. */
public final class ApplicationCodecs {
  private final List<RespCodec> codecs = new ArrayList<>();

  public ApplicationCodecs(BeanFactory beans) {
    beans.getBeanProvider(RespCodec.class).orderedStream().forEach(codecs::add);
    if (ClassUtils.isPresent(
        "tools.jackson.databind.json.JsonMapper", JsonCodec.class.getClassLoader())) {
      codecs.add(Jackson.codec(beans));
    }
  }

  /** Returns the default settings with these codecs. */
  public RespServices services() {
    RespServices services = RespServices.create();
    for (RespCodec codec : codecs) {
      services = services.codec(codec);
    }
    return services;
  }

  /** Returns any value as text: a string as it is, and another as its codec writes it. */
  public String text(Object value) {
    for (RespCodec codec : codecs) {
      if (!(value instanceof CharSequence) && codec.supports(value.getClass())) {
        try {
          return new String(codec.encode(value, value.getClass()), UTF_8);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
    return value.toString();
  }

  /** Loaded only if Jackson is there. */
  private static final class Jackson {
    static RespCodec codec(BeanFactory beans) {
      return JsonCodec.create(
          beans.getBeanProvider(JsonMapper.class).getIfUnique(JsonMapper::shared));
    }
  }
}
