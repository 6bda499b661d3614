package io.reactorrdma.spring.internal.settings;

import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespCodec;
import io.reactorrdma.service.RespServices;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/** Collects the {@link RespCodec} beans, and after them the application's Jackson. */
public final class ApplicationCodecs {
  private final List<RespCodec> codecs;
  private final @Nullable Jackson jackson;

  public ApplicationCodecs(BeanFactory beans) {
    codecs = beans.getBeanProvider(RespCodec.class).orderedStream().toList();
    jackson =
        ClassUtils.isPresent(
                "tools.jackson.databind.json.JsonMapper", JsonCodec.class.getClassLoader())
            ? new Jackson(beans)
            : null;
  }

  /** Returns the default settings with these codecs. */
  public RespServices services() {
    RespServices services = RespServices.create();
    for (RespCodec codec : codecs) {
      services = services.codec(codec);
    }
    return jackson == null ? services : services.codec(jackson.codec());
  }

  /** Returns any value as text for an error: a string as it is, and another as JSON. */
  public String text(Object value) {
    return jackson == null || value instanceof CharSequence
        ? value.toString()
        : jackson.text(value);
  }

  /** Loaded only if Jackson is there. */
  private static final class Jackson {
    private final JsonMapper mapper;

    Jackson(BeanFactory beans) {
      mapper = beans.getBeanProvider(JsonMapper.class).getIfUnique(JsonMapper::shared);
    }

    RespCodec codec() {
      return JsonCodec.create(mapper);
    }

    String text(Object value) {
      return mapper.writeValueAsString(value);
    }
  }
}
