package io.reactorrdma.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.PrintWriter;
import java.io.StringWriter;
import picocli.CommandLine;

/** A command that has been run inside the test's JVM. */
public record Invocation(int status, String out, String err) {
  /** Returns the parser of all the commands, for a test in another package. */
  public static CommandLine parser() {
    return Main.commandLine();
  }

  /** Runs a command line whose words are parted by single spaces. */
  public static Invocation of(String line) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(line.split(" ", -1));
    return new Invocation(status, out.toString(), err.toString());
  }

  public Invocation exitedWith(int expected) {
    assertThat(status).as(out + err).isEqualTo(expected);
    return this;
  }

  public JsonObject json() {
    return JsonParser.parseString(out).getAsJsonObject();
  }
}
