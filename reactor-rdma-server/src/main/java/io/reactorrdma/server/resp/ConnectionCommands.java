package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.resp.internal.HandshakeErrors;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The built-in commands that read or change their own connection. Immutable. */
final class ConnectionCommands implements CommandSet {
  static final int DATABASES = 16;

  private static final int MAX_LABEL_BYTES = 1024;
  private static final RespValue PONG = RespValue.simple("PONG");

  private final @Nullable Authenticator authenticator;

  ConnectionCommands(@Nullable Authenticator authenticator) {
    this.authenticator = authenticator;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .command("HELLO", -1, this::hello)
        .command("AUTH", -2, this::auth)
        .immediate("PING", -1, ConnectionCommands::ping)
        .immediate("ECHO", 2, request -> bulk(request.bytes(1)))
        .immediate("QUIT", -1, ConnectionCommands::quit)
        .immediate("RESET", 1, ConnectionCommands::reset)
        .immediate("SELECT", 2, ConnectionCommands::select)
        .immediate("CLIENT ID", 2, request -> integer(request.session().id()))
        .immediate("CLIENT GETNAME", 2, ConnectionCommands::getName)
        .immediate("CLIENT SETNAME", 3, ConnectionCommands::setName)
        .immediate("CLIENT SETINFO", 4, ConnectionCommands::setInfo);
  }

  private Mono<RespValue> hello(Request request) {
    Session session = request.session();
    RespVersion version = request.size() > 1 ? version(request) : session.version();
    Mono<Void> login = Mono.empty();
    String newName = null;
    for (int i = 2; i < request.size(); i += 2) {
      if (request.is(i, "AUTH") && i + 2 < request.size()) {
        login = logIn(session, request.string(i + 1), request.bytes(i + 2));
        i++;
      } else if (request.is(i, "SETNAME") && i + 1 < request.size()) {
        newName = label(request, i + 1, "Client names");
      } else {
        throw new RespException("ERR Syntax error in HELLO option '" + request.printable(i) + "'");
      }
    }
    String name = newName;
    return login.then(Mono.fromSupplier(() -> greet(session, version, name)));
  }

  private static RespVersion version(Request request) {
    long number;
    try {
      number = request.integer(1);
    } catch (RespException e) {
      throw new RespException("ERR Protocol version is not an integer or out of range");
    }
    if (number != 2 && number != 3) {
      throw new RespException(HandshakeErrors.NO_PROTOCOL);
    }
    return number == 2 ? RespVersion.RESP2 : RespVersion.RESP3;
  }

  private static RespValue greet(Session session, RespVersion version, @Nullable String name) {
    if (!session.loggedIn) {
      throw new RespException(
          "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO"
              + " <proto> AUTH <user> <pass> option can be used to authenticate the client and"
              + " select the RESP protocol version at the same time");
    }
    if (name != null) {
      session.name = name;
    }
    session.owner.version = version;
    Map<String, RespValue> fields = new LinkedHashMap<>();
    fields.put("server", bulk(ServerCommands.SERVER_NAME));
    fields.put("version", bulk(ServerCommands.COMPATIBLE_VERSION));
    fields.put("proto", integer(version.number()));
    fields.put("id", integer(session.id()));
    fields.put("mode", bulk("standalone"));
    fields.put("role", bulk("master"));
    fields.put("modules", array());
    return RespValue.map(fields);
  }

  private Mono<RespValue> auth(Request request) {
    if (request.size() > 3) {
      throw RespException.syntaxError();
    } else if (request.size() == 2 && authenticator == null) {
      throw new RespException(
          "ERR AUTH <password> called without any password configured for the default user. Are"
              + " you sure your configuration is correct?");
    }
    String user = request.size() == 3 ? request.string(1) : Session.DEFAULT_USER;
    return logIn(request.session(), user, request.bytes(request.size() - 1)).thenReturn(ok());
  }

  private Mono<Void> logIn(Session session, String user, byte[] password) {
    Authenticator check =
        authenticator != null
            ? authenticator
            : (name, any) -> Mono.just(name.equals(Session.DEFAULT_USER));
    return Mono.defer(() -> check.authenticate(user, password))
        .defaultIfEmpty(false)
        .doOnNext(
            accepted -> {
              if (!accepted) {
                throw new RespException(
                    "WRONGPASS invalid username-password pair or user is disabled.");
              }
              session.user = user;
              session.loggedIn = true;
            })
        .then();
  }

  private static RespValue ping(Request request) {
    if (request.size() > 2) {
      throw RespException.wrongNumberOfArguments(request.name());
    } else if (request.session().subscribed && request.session().version() == RespVersion.RESP2) {
      return array(bulk("pong"), request.size() == 2 ? bulk(request.bytes(1)) : bulk(""));
    }
    return request.size() == 2 ? bulk(request.bytes(1)) : PONG;
  }

  private static RespValue quit(Request request) {
    request.session().close();
    return ok();
  }

  private static RespValue reset(Request request) {
    request.session().reset();
    return RespValue.simple("RESET");
  }

  private static RespValue select(Request request) {
    long database = request.integer(1);
    if (database != (int) database) {
      throw new RespException(
          "ERR value is out of range, value must between -2147483648 and 2147483647");
    } else if (database < 0 || database >= DATABASES) {
      throw new RespException("ERR DB index is out of range");
    }
    request.session().database = (int) database;
    return ok();
  }

  private static RespValue getName(Request request) {
    String name = request.session().name();
    return name.isEmpty() ? RespValue.nil() : bulk(name);
  }

  private static RespValue setName(Request request) {
    request.session().name = label(request, 2, "Client names");
    return ok();
  }

  private static RespValue setInfo(Request request) {
    if (request.is(2, "LIB-NAME")) {
      request.session().libraryName = label(request, 3, request.string(2));
    } else if (request.is(2, "LIB-VER")) {
      request.session().libraryVersion = label(request, 3, request.string(2));
    } else {
      throw new RespException("ERR Unrecognized option '" + request.printable(2) + "'");
    }
    return ok();
  }

  /** Labels appear in CLIENT LIST, where a space or a line break would forge fields. */
  private static String label(Request request, int index, String what) {
    for (byte b : request.bytes(index)) {
      if (b < '!' || b > '~') {
        throw new RespException(
            "ERR " + what + " cannot contain spaces, newlines or special characters.");
      }
    }
    if (request.bytes(index).length > MAX_LABEL_BYTES) {
      throw new RespException("ERR " + what + " cannot be over " + MAX_LABEL_BYTES + " bytes long");
    }
    return request.string(index);
  }
}
