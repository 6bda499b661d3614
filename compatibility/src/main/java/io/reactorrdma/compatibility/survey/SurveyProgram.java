package io.reactorrdma.compatibility.survey;

import io.reactorrdma.verbs.RdmaProvider;
import java.util.Collection;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Prints the build's flags, meters and system properties, as lines of {@code LIST: ENTRY}. */
public final class SurveyProgram {
  private static final Set<String> propertiesRead = ConcurrentHashMap.newKeySet();

  private SurveyProgram() {}

  /** Takes the name of the command's main class. */
  public static void main(String[] arguments) throws ClassNotFoundException {
    Properties recording = new RecordingProperties();
    recording.putAll(System.getProperties());
    System.setProperties(recording);

    print("flags", Flags.of(Class.forName(arguments[0])));
    print("metrics", Meters.ofSomeTraffic());
    // Asking loads the native library, with the properties that say where it is unpacked.
    System.out.println("disni is available: " + RdmaProvider.disni().isAvailable());
    print("system-properties", propertiesRead);
  }

  private static void print(String list, Collection<String> entries) {
    entries.forEach(entry -> System.out.println(list + ": " + entry));
  }

  /** Notes which of the library's own properties are looked up. */
  private static final class RecordingProperties extends Properties {
    private static final long serialVersionUID = 1;

    @Override
    public @Nullable String getProperty(String key) {
      if (key.startsWith("reactor.rdma.")) {
        propertiesRead.add(key);
      }
      return super.getProperty(key);
    }
  }
}
