package io.reactorrdma.spring.internal.client;

import io.reactorrdma.api.RespService;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespCommand;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** Names the commands of an interface, for its controller and its clients alike. */
public final class CommandNames {
  private CommandNames() {}

  /** Returns these settings for one interface, where a {@link RespCommand} names its method. */
  public static RespServices of(Class<?> type, RespServices services) {
    return services.commandNames(method -> commandOf(type, method));
  }

  private static @Nullable String commandOf(Class<?> type, Method method) {
    RespCommand command = AnnotatedElementUtils.findMergedAnnotation(method, RespCommand.class);
    if (command != null) {
      return command.value();
    } else if (method.isDefault()
        || type.isAnnotationPresent(RespService.class)
        || method.getDeclaringClass().isAnnotationPresent(RespService.class)) {
      return RespServices.commandOf(type, method);
    }
    throw new IllegalArgumentException(
        "Mark the interface with @RespService, or give the method a @RespCommand");
  }
}
