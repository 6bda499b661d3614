package io.reactorrdma.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual stays short, its snippets compile, and the whole programs that it shows run. */
class ManualTest {
  private static final Pattern WORD = Pattern.compile("\\S+");

  @Test
  void usersHaveAtMost18000WordsToRead() throws IOException {
    long words = 0;
    for (Path page : Manual.pages()) {
      words += WORD.matcher(Files.readString(page)).results().count();
    }
    assertThat(words).isLessThanOrEqualTo(18_000);
  }

  @Test
  void everySnippetCompiles(@TempDir Path classes) throws IOException {
    List<JavaFileObject> sources = new ArrayList<>();
    for (Path page : Manual.pages()) {
      String name = page.getFileName().toString().replaceAll("\\W", "_");
      for (String snippet : Manual.snippets(page)) {
        sources.add(inContext(name + sources.size(), snippet));
      }
    }
    assertThat(sources).isNotEmpty();
    assertThat(errors(sources, classes)).isEmpty();
  }

  @Test
  void aSnippetThatCallsAMissingMethodIsFound(@TempDir Path classes) throws IOException {
    assertThat(errors(List.of(inContext("Wrong", "RdmaServer.create().gone();")), classes))
        .contains("gone()");
  }

  @Test
  void theHttpGuideShowsAProgramThatRuns() throws IOException {
    assertThat(runTheProgramOf("http.md", Example8Http.class))
        .containsExactly("Over SHARED_MEMORY", "Hello");
  }

  @Test
  void theGrpcGuideShowsAProgramThatRuns() throws IOException {
    assertThat(runTheProgramOf("grpc.md", Example9Grpc.class)).containsExactly("SERVING");
  }

  /** Checks that the guide's first snippet is all of the example's main method, and runs that. */
  private static List<String> runTheProgramOf(String guide, Class<?> example) throws IOException {
    String shown = Manual.snippets(Manual.CHECKOUT.resolve("docs/guides").resolve(guide)).get(0);
    String file = "examples/src/main/java/" + example.getName().replace('.', '/') + ".java";
    assertThat(Files.readString(Manual.CHECKOUT.resolve(file)))
        .containsIgnoringWhitespaces("{" + shown + "}");
    try (Child child = Child.java(List.of(), example)) {
      return child.awaitSuccess().lines().toList();
    }
  }

  /** Wraps a bean's method in a class, and any other snippet in a method of that class. */
  private static JavaFileObject inContext(String name, String snippet) throws IOException {
    String member =
        snippet.startsWith("@Bean") ? snippet : "void run() throws Exception {\n" + snippet + "}";
    String source =
        Files.readString(Manual.CHECKOUT.resolve("examples/src/test/resources/snippet.template"))
            .formatted(name, member);
    return new SimpleJavaFileObject(
        URI.create("string:///" + name + ".java"), JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return source;
      }
    };
  }

  private static String errors(List<JavaFileObject> sources, Path classes) {
    StringWriter output = new StringWriter();
    List<String> options =
        List.of("-proc:none", "-cp", System.getProperty("java.class.path"), "-d", "" + classes);
    boolean compiled =
        ToolProvider.getSystemJavaCompiler()
            .getTask(output, null, null, options, null, sources)
            .call();
    return compiled ? "" : "javac failed: " + output;
  }
}
