package io.reactorrdma.spring.internal.settings;

import org.springframework.util.ClassUtils;

/** Which of the libraries that typed services can use are on the class path. */
public final class Libraries {
  public static final boolean VALIDATION = has("jakarta.validation.Validator");
  public static final boolean WEB = has("org.springframework.web.bind.annotation.ExceptionHandler");
  public static final boolean SECURITY = has("org.springframework.security.core.Authentication");
  public static final boolean RESOURCE_SERVER =
      has("org.springframework.security.oauth2.server.resource.BearerTokenError");
  public static final boolean DISCOVERY =
      has("org.springframework.cloud.client.discovery.DiscoveryClient");

  private Libraries() {}

  private static boolean has(String type) {
    return ClassUtils.isPresent(type, Libraries.class.getClassLoader());
  }
}
