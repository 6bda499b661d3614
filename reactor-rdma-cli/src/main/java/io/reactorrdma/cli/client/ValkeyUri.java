package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.cli.common.ArgumentBytes;
import io.reactorrdma.cli.common.PortNumber;
import java.net.URLDecoder;
import java.util.Objects;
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
record ValkeyUri(
    boolean tls,
    @Nullable String user,
    @Nullable String password,
    @Nullable String host,
    @Nullable Integer port,
    @Nullable String database) {
  /** Reads the value of {@code -u}. */
  static final class Converter implements ITypeConverter<ValkeyUri> {
    private static final Pattern URI =
        Pattern.compile("(?is)(?:valkey|redis)(?<tls>s)?://(?:(?<login>.*)@)?(?<place>.*)");
    private static final Pattern PLACE =
        Pattern.compile("(?<address>[^/]*)(?:/(?<db>[0-9]{1,9})?/?)?");

    @Override
    public ValkeyUri convert(String text) {
      Matcher uri = URI.matcher(text.strip());
      if (!uri.matches()) {
        throw new TypeConversionException(
            "a URI starts with valkey://, valkeys://, redis:// or rediss://");
      }
      Matcher place = PLACE.matcher(uri.group("place"));
      HostAndPort.Parts address =
          place.matches() ? HostAndPort.split(place.group("address")) : null;
      if (address == null) {
        throw new TypeConversionException(
            "write the URI as valkey://[[USER:]PASSWORD@]HOST[:PORT][/DB], with numbers for PORT and DB, an IPv6 address in brackets, and no query");
      }
      String login = Objects.requireNonNullElse(uri.group("login"), "");
      int colon = login.indexOf(':');
      String secret = login.substring(colon + 1);
      return new ValkeyUri(
          uri.group("tls") != null,
          colon > 0 ? decode(login.substring(0, colon)) : null,
          colon > 0 || !secret.isEmpty() ? decode(secret) : null,
          address.host() == null ? null : address.host().replace("%25", "%"),
          address.port() == null ? null : new PortNumber().convert(address.port()),
          place.group("db"));
    }

    private static String decode(String encoded) {
      if (encoded.replaceAll("%\\p{XDigit}{2}", "").contains("%")) {
        throw new TypeConversionException(
            "a % in the URI's user or password needs two hex digits after it; write % itself as %25");
      }
      // A character for each byte, since a password need not be UTF-8. A plus is no space here.
      String bytes = new String(ArgumentBytes.of(encoded), ISO_8859_1).replace("+", "%2B");
      return ArgumentBytes.decode(URLDecoder.decode(bytes, ISO_8859_1).getBytes(ISO_8859_1));
    }
  }
}
