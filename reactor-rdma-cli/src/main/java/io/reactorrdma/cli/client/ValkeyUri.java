package io.reactorrdma.cli.client;

import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.cli.options.ArgumentBytes;
import io.reactorrdma.cli.options.PortNumber;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * A URI as valkey-cli reads it: {@code valkey://[[user:]password@][host][:port][/db]}. A part that
 * is left out is null.
 *
 * <p>{@code java.net.URI} would refuse much that valkey-cli takes, such as a host with an
 * underscore or a password with a slash. No error quotes the URI, since it may hold a password.
 */
final class ValkeyUri {
  private static final Pattern SCHEME =
      Pattern.compile("(?:valkey|redis)(s?)://", Pattern.CASE_INSENSITIVE);
  private static final Pattern PLACE =
      Pattern.compile("(?<address>[^/]*)(?:/(?<db>[0-9]{1,9})?/?)?");

  final boolean tls;
  final byte @Nullable [] user;
  final byte @Nullable [] password;
  final @Nullable String host;
  final @Nullable Integer port;
  final @Nullable String database;

  ValkeyUri(String text) {
    Matcher scheme = SCHEME.matcher(text);
    if (!scheme.lookingAt()) {
      throw new TypeConversionException(
          "a URI starts with valkey://, valkeys://, redis:// or rediss://");
    }
    tls = scheme.group(1).toLowerCase(Locale.ROOT).equals("s");
    int at = text.lastIndexOf('@');
    String login = at < 0 ? "" : text.substring(scheme.end(), at);
    int colon = login.indexOf(':');
    String secret = login.substring(colon + 1);
    user = colon > 0 ? decode(login.substring(0, colon)) : null;
    password = colon > 0 || !secret.isEmpty() ? decode(secret) : null;

    Matcher place = PLACE.matcher(text.substring(Math.max(scheme.end(), at + 1)));
    HostAndPort.Parts address = place.matches() ? HostAndPort.split(place.group("address")) : null;
    if (address == null) {
      throw new TypeConversionException(
          "write the URI as valkey://[[USER:]PASSWORD@]HOST[:PORT][/DB], with numbers for PORT and DB, an IPv6 address in brackets, and no query");
    }
    host = address.host() == null ? null : address.host().replace("%25", "%");
    port = address.port() == null ? null : new PortNumber().convert(address.port());
    database = place.group("db");
  }

  private static byte[] decode(String encoded) {
    byte[] bytes = ArgumentBytes.of(encoded);
    ByteArrayOutputStream decoded = new ByteArrayOutputStream();
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] != '%') {
        decoded.write(bytes[i]);
      } else if (i + 2 < bytes.length
          && HexFormat.isHexDigit(bytes[i + 1])
          && HexFormat.isHexDigit(bytes[i + 2])) {
        decoded.write(
            HexFormat.fromHexDigit(bytes[i + 1]) << 4 | HexFormat.fromHexDigit(bytes[i + 2]));
        i += 2;
      } else {
        throw new TypeConversionException(
            "a % in the URI's user or password needs two hex digits after it; write % itself as %25");
      }
    }
    return decoded.toByteArray();
  }

  /** Reads the value of {@code -u}. */
  static final class Converter implements ITypeConverter<ValkeyUri> {
    @Override
    public ValkeyUri convert(String text) {
      return new ValkeyUri(text.strip());
    }
  }
}
