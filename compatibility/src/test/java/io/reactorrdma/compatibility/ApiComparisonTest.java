package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtMethod;
import javassist.Modifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Damages a copy of a released jar, to show what the comparison catches and what it lets pass. */
class ApiComparisonTest {
  private static final String CORE = "reactor-rdma-core";
  private static final String SETTINGS = "io.reactorrdma.endpoint.RdmaSettings";

  @TempDir Path folder;

  @Test
  void aRemovedMethodIsNamed() throws Exception {
    assertThat(breaksAfter(SETTINGS, type -> type.removeMethod(type.getDeclaredMethod("backlog"))))
        .get()
        .asString()
        .contains(SETTINGS + ".backlog():METHOD_REMOVED");
  }

  @Test
  void aBreakOfSourceAloneIsNamed() throws Exception {
    Change addCheckedException =
        type ->
            type.getDeclaredMethod("backlog")
                .setExceptionTypes(new CtClass[] {type.getClassPool().get("java.io.IOException")});
    assertThat(breaksAfter(SETTINGS, addCheckedException))
        .get()
        .asString()
        .contains(SETTINGS + ".backlog():METHOD_NOW_THROWS_CHECKED_EXCEPTION");
  }

  @Test
  void thePublicNeighbourOfAProviderIsPromised() throws Exception {
    String disni = "io.reactorrdma.verbs.disni.Disni";
    assertThat(breaksAfter(disni, type -> type.removeMethod(type.getDeclaredMethod("load"))))
        .get()
        .asString()
        .contains(disni + ".load():METHOD_REMOVED");
  }

  @Test
  void anAdditionPasses() throws Exception {
    Change add = type -> type.addMethod(CtMethod.make("public int more() { return 1; }", type));
    assertThat(breaksAfter(SETTINGS, add)).isEmpty();
  }

  @Test
  void aPackagePrivateMemberMayGo() throws Exception {
    Change remove = type -> type.removeConstructor(type.getDeclaredConstructors()[0]);
    assertThat(breaksAfter("io.reactorrdma.endpoint.ConnectRequest", remove)).isEmpty();
  }

  @Test
  void whatIsNotPromisedMayChange() throws Exception {
    Change hide = type -> type.setModifiers(Modifier.setPackage(type.getModifiers()));
    assertThat(breaksAfter(SETTINGS, hide)).isPresent();
    assertThat(breaksAfter("io.reactorrdma.verbs.shm.ShmProvider", hide)).isEmpty();
    assertThat(breaksAfter("io.reactorrdma.verbs.disni.DisniProvider", hide)).isEmpty();
    assertThat(breaksAfter("io.reactorrdma.verbs.internal.Counters", hide)).isEmpty();
  }

  private Optional<String> breaksAfter(String className, Change change) throws Exception {
    Build released = Release.all().get(0).build();
    Path original = released.jarOf(CORE);
    Path damaged =
        Files.copy(original, Files.createTempDirectory(folder, "jar").resolve(CORE + ".jar"));
    ClassPool pool = new ClassPool(true);
    pool.insertClassPath(original.toString());
    CtClass type = pool.get(className);
    change.apply(type);
    try (FileSystem jar = FileSystems.newFileSystem(damaged)) {
      Files.write(jar.getPath(className.replace('.', '/') + ".class"), type.toBytecode());
    }
    List<Path> libraries =
        released.libraries().stream().map(jar -> jar.equals(original) ? damaged : jar).toList();
    return ApiComparison.breaks(
        CORE, released, new Build("damaged", released.commandJar(), libraries));
  }

  private interface Change {
    void apply(CtClass type) throws Exception;
  }
}
