package io.reactorrdma.orders.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.security.oauth2.jwt.NimbusReactiveJwtDecoder;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;

/** Stands in for an authorization server, with one key that all the services know. */
public final class Tokens {
  private final SecretKey key;

  public Tokens(String secret) {
    if (secret.length() < 32) {
      throw new IllegalArgumentException("ORDERS_KEY needs at least 32 characters");
    }
    key = new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256");
  }

  public String issue(String user, String scope) {
    JwtClaimsSet claims =
        JwtClaimsSet.builder()
            .subject(user)
            .claim("scope", scope)
            .expiresAt(Instant.now().plus(Duration.ofHours(1)))
            .build();
    return NimbusJwtEncoder.withSecretKey(key)
        .build()
        .encode(JwtEncoderParameters.from(claims))
        .getTokenValue();
  }

  ReactiveJwtDecoder decoder() {
    return NimbusReactiveJwtDecoder.withSecretKey(key).build();
  }
}
