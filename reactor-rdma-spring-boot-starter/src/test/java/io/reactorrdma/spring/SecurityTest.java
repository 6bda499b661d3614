package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.DefaultOAuth2AuthenticatedPrincipal;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtException;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.introspection.OpaqueTokenIntrospector;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A token here is a user's name, and only Ann's has the scope that the vault asks for. */
class SecurityTest {
  private static final String MAY_OPEN = "hasAuthority('SCOPE_vault')";

  @RegisterExtension final Apps apps = new Apps();

  @RespService
  interface Vault {
    Mono<String> who();

    Mono<String> open();

    Flux<String> list();
  }

  @RespService
  interface Safe {
    String unlock();

    String peek();
  }

  @RespService
  interface Front {
    Mono<String> reactive();

    Mono<String> blocking();

    Mono<String> stranger();
  }

  @RespController
  static class VaultController implements Vault {
    @Override
    public Mono<String> who() {
      return ReactiveSecurityContextHolder.getContext()
          .mapNotNull(SecurityContext::getAuthentication)
          .map(Principal::getName);
    }

    @Override
    @PreAuthorize(MAY_OPEN)
    public Mono<String> open() {
      return who().map("opened by "::concat);
    }

    @Override
    @PreAuthorize(MAY_OPEN)
    public Flux<String> list() {
      return Flux.just("gold", "tea");
    }
  }

  @RespController
  static class SafeController implements Safe {
    @Override
    @Blocking
    @PreAuthorize(MAY_OPEN)
    public String unlock() {
      return peek();
    }

    @Override
    public String peek() {
      return SecurityContextHolder.getContext().getAuthentication().getName();
    }
  }

  @RespController
  static class FrontController implements Front {
    private final Vault vault;
    private final Safe safe;
    private final Vault untrusted;

    FrontController(RespClientProxyFactory factory) {
      vault = factory.createClient(Vault.class, "trusted");
      safe = factory.createClient(Safe.class, "trusted");
      untrusted = factory.createClient(Vault.class, "untrusted");
    }

    @Override
    public Mono<String> reactive() {
      return vault.who().then(vault.who());
    }

    @Override
    @Blocking
    public Mono<String> blocking() {
      return Mono.just(safe.peek());
    }

    @Override
    public Mono<String> stranger() {
      return untrusted.who();
    }
  }

  static class Revoked {
    final Set<String> tokens = ConcurrentHashMap.newKeySet();

    Jwt decode(String token) {
      if (token.equals("outage")) {
        throw new JwtException("the secret address of the keys");
      } else if (token.equals("forged") || tokens.contains(token)) {
        throw new BadJwtException("no such user");
      }
      return Jwt.withTokenValue(token)
          .header("alg", "none")
          .subject(token)
          .claim("scope", token.equals("ann") ? "vault" : "lobby")
          .claim("nick", "little " + token)
          .build();
    }
  }

  @EnableReactiveMethodSecurity
  static class Reactive extends Revoked {
    @Bean
    ReactiveJwtDecoder decoder() {
      return token -> Mono.fromCallable(() -> decode(token));
    }
  }

  @EnableMethodSecurity
  static class Imperative extends Revoked {
    @Bean
    JwtDecoder decoder() {
      return token -> Mono.fromCallable(() -> decode(token)).hide().block();
    }
  }

  private int serve(List<Class<?>> beans, String... properties) {
    String[] all =
        Stream.concat(Stream.of("reactor.rdma.server.port=0"), Stream.of(properties))
            .toArray(String[]::new);
    return Apps.port(apps.plain(beans, all), "rdma.server");
  }

  private RespClientProxyFactory relayingTo(int port, String... properties) {
    String[] all =
        Stream.concat(
                Stream.of(
                    "reactor.rdma.client.port=" + port, "reactor.rdma.client.relay-token=true"),
                Stream.of(properties))
            .toArray(String[]::new);
    return apps.plain(List.of(), all).getBean(RespClientProxyFactory.class);
  }

  private static <T> Mono<T> by(String token, Mono<T> call) {
    return call.contextWrite(
        ReactiveSecurityContextHolder.withAuthentication(
            new BearerTokenAuthenticationToken(token)));
  }

  private static <T> T as(String token, Mono<T> call) {
    return by(token, call).block(PATIENCE);
  }

  private static String onThread(Authentication user, Supplier<String> call) {
    SecurityContextHolder.getContext().setAuthentication(user);
    try {
      return call.get();
    } finally {
      SecurityContextHolder.clearContext();
    }
  }

  @Test
  void aTokenIsRequiredAndPreAuthorizeGuardsCallsAndStreams() {
    Vault vault =
        relayingTo(serve(List.of(Reactive.class, VaultController.class))).createClient(Vault.class);

    assertThat(as("ann", vault.open())).isEqualTo("opened by ann");
    assertThat(as("ann", vault.list().collectList())).containsExactly("gold", "tea");
    assertThatThrownBy(() -> as("bob", vault.open())).hasMessageStartingWith("FORBIDDEN ");
    assertThatThrownBy(() -> as("bob", vault.list().next())).hasMessageStartingWith("FORBIDDEN ");
    assertThatThrownBy(() -> as("forged", vault.who()))
        .hasMessage("UNAUTHORIZED the bearer token is not valid: no such user");
    assertThatThrownBy(() -> as("outage", vault.who()))
        .hasMessageStartingWith("ERR ")
        .hasMessageNotContaining("secret");
    assertThatThrownBy(() -> vault.who().block(PATIENCE))
        .hasMessageContainingAll("UNAUTHORIZED", "relay-token", "server.bearer-token");
    for (String header : List.of("", "Bearer ", "Basic YW5u", "ann")) {
      Mono<String> call =
          vault.who().contextWrite(ServiceCall.with(c -> c.header("authorization", header)));
      assertThatThrownBy(() -> as("ann", call)).hasMessageStartingWith("UNAUTHORIZED ");
    }
    assertThatThrownBy(
            () ->
                onThread(
                    new TestingAuthenticationToken("ann", "ann"),
                    () -> vault.who().block(PATIENCE)))
        .as("A password is not relayed")
        .hasMessageContaining("has no bearer token");
  }

  @Test
  void blockingMethodsAreGuardedAndNestedCallsPassTheUserOnlyToClientsThatRelay() {
    int back =
        serve(
            List.of(Imperative.class, VaultController.class, SafeController.class),
            "reactor.rdma.server.bearer-token=optional");
    RespClientProxyFactory direct = relayingTo(back);
    Safe safe = direct.createClient(Safe.class);

    assertThat(onThread(new BearerTokenAuthenticationToken("ann"), safe::unlock)).isEqualTo("ann");
    assertThatThrownBy(() -> onThread(new BearerTokenAuthenticationToken("bob"), safe::unlock))
        .hasMessageStartingWith("FORBIDDEN ");
    assertThatThrownBy(safe::unlock).hasMessageStartingWith("FORBIDDEN ");
    assertThat(safe.peek()).isEqualTo("anonymousUser");
    Mono<String> who = direct.createClient(Vault.class).who();
    assertThat(
            onThread(
                new BearerTokenAuthenticationToken("ann"),
                () -> who.then(who).contextCapture().block(PATIENCE)))
        .as("The second call starts on an event loop")
        .isEqualTo("ann");
    assertThatThrownBy(() -> as("bob", direct.createClient(Vault.class).open()))
        .hasMessageStartingWith("FORBIDDEN ");

    Front front =
        relayingTo(
                serve(
                    List.of(Reactive.class, FrontController.class),
                    "reactor.rdma.clients.trusted.port=" + back,
                    "reactor.rdma.clients.trusted.relay-token=true",
                    "reactor.rdma.clients.untrusted.port=" + back))
            .createClient(Front.class);

    assertThat(as("ann", front.stranger())).isEqualTo("anonymousUser");
    assertThat(
            Flux.range(0, 200)
                .flatMapSequential(
                    i -> by("user" + i, i % 2 == 0 ? front.reactive() : front.blocking()), 32)
                .collectList()
                .block(PATIENCE))
        .isEqualTo(Flux.range(0, 200).map(i -> "user" + i).collectList().block());
  }

  @Test
  void aStockClientGivesItsConnectionATokenThatIsCheckedAtEachCommand() {
    ConfigurableApplicationContext app =
        apps.plain(List.of(Reactive.class, VaultController.class), "reactor.rdma.server.port=0");
    RespClient stock = apps.client(app);
    Mono<String> open = stock.call("VAULT", "OPEN").map(reply -> reply.asString());

    assertThat(stock.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
    assertThatThrownBy(() -> open.block(PATIENCE)).hasMessageContaining("Send BEARER");
    stock.call("bearer", "ann").block(PATIENCE);
    assertThat(open.block(PATIENCE)).isEqualTo("opened by ann");
    assertThatThrownBy(() -> stock.request("VAULT", "OPEN").block(PATIENCE))
        .as("A service call does not borrow the connection's token")
        .hasMessageStartingWith("UNAUTHORIZED ");

    for (String bad : List.of("forged", "", "x".repeat(20_000))) {
      stock.call("BEARER", "ann").block(PATIENCE);
      assertThatThrownBy(() -> stock.call("BEARER", bad).block(PATIENCE))
          .hasMessageStartingWith("UNAUTHORIZED ");
      assertThatThrownBy(() -> open.block(PATIENCE)).hasMessageContaining("Send BEARER");
    }

    stock.call("BEARER", "ann").block(PATIENCE);
    app.getBean(Reactive.class).tokens.add("ann");
    assertThatThrownBy(() -> open.block(PATIENCE)).hasMessageContaining("is not valid");
  }

  @RespService("Safe")
  interface NewerSafe {
    String peek(@Nullable String reason);
  }

  @Test
  void aThreadsUserReachesAServerWithAnotherVersionOfTheInterface() {
    NewerSafe safe =
        relayingTo(serve(List.of(Imperative.class, SafeController.class)))
            .createClient(NewerSafe.class);

    assertThat(onThread(new BearerTokenAuthenticationToken("ann"), () -> safe.peek("a check")))
        .isEqualTo("ann");
  }

  static class Nicknames {
    @Bean
    JwtAuthenticationConverter converter() {
      JwtAuthenticationConverter converter = new JwtAuthenticationConverter();
      converter.setPrincipalClaimName("nick");
      return converter;
    }
  }

  static class Opaque {
    @Bean
    OpaqueTokenIntrospector introspector() {
      return token ->
          new DefaultOAuth2AuthenticatedPrincipal(
              "opaque " + token, Map.of("active", true), AuthorityUtils.NO_AUTHORITIES);
    }
  }

  static class Own {
    @Bean
    ReactiveAuthenticationManager respAuthenticationManager() {
      return token -> Mono.just(new TestingAuthenticationToken("own " + token.getName(), "", "A"));
    }
  }

  private String annTo(int port, String... properties) {
    return as("ann", relayingTo(port, properties).createClient(Vault.class).who());
  }

  @Test
  void theApplicationsOwnBeansCheckTheToken() {
    assertThat(annTo(serve(List.of(VaultController.class, Reactive.class, Nicknames.class))))
        .isEqualTo("little ann");
    assertThat(annTo(serve(List.of(VaultController.class, Opaque.class)))).isEqualTo("opaque ann");
    assertThat(annTo(serve(List.of(VaultController.class, Opaque.class, Own.class))))
        .isEqualTo("own ann");
  }

  @Test
  void aServerWithALoginNeedsNoTokenAndOneThatCannotCheckTokensCannotRequireThem() {
    List<Class<?>> beans = List.of(VaultController.class, Opaque.class);
    Vault vault =
        relayingTo(serve(beans, "reactor.rdma.server.password=p"), "reactor.rdma.client.password=p")
            .createClient(Vault.class);

    assertThat(vault.who().block(PATIENCE)).isEqualTo("anonymousUser");
    assertThat(annTo(serve(beans, "reactor.rdma.server.bearer-token=ignored"))).isNull();
    assertThatThrownBy(() -> serve(List.of(), "reactor.rdma.server.bearer-token=required"))
        .hasStackTraceContaining("Nothing can check a token");
  }
}
