package io.reactorrdma.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the links between the checkout's Markdown files. Links to other sites are not tried. */
class DocsTest {
  private static final Path CHECKOUT = Machine.projectRoot().normalize();

  @Test
  void everyRelativeLinkAndAnchorResolves() throws IOException {
    assertThat(brokenLinks(CHECKOUT)).isEmpty();
  }

  @Test
  void everyPageIsReachableFromTheReadme() throws IOException {
    assertThat(unreachablePages(CHECKOUT)).isEmpty();
  }

  @Test
  void aMissingFileAMissingAnchorAndAnOrphanAreFound(@TempDir Path root) throws IOException {
    Files.writeString(
        root.resolve("README.md"),
        "[a](a.md#a-peers-key) [b](a.md#gone) ![c](gone.svg) [d](#gone) `[e](code.md)`");
    Files.writeString(root.resolve("a.md"), "## A peer's `key`\n\n```sh\n# gone\n```");
    Files.writeString(root.resolve("orphan.md"), "[back](README.md) [self](orphan.md)");

    assertThat(brokenLinks(root))
        .containsExactly("README.md: a.md#gone", "README.md: gone.svg", "README.md: #gone");
    assertThat(unreachablePages(root)).containsExactly(root.resolve("orphan.md"));
  }

  private static List<String> brokenLinks(Path root) throws IOException {
    Map<Path, Page> pages = pagesUnder(root);
    List<String> broken = new ArrayList<>();
    for (Page page : pages.values()) {
      for (URI link : page.links) {
        Path file = page.fileOf(link);
        Page target = pages.get(file);
        String anchor = link.getFragment();
        if (!Files.exists(file)
            || (anchor != null && target != null && !target.anchors.contains(anchor))) {
          broken.add(root.relativize(page.file) + ": " + link);
        }
      }
    }
    return broken;
  }

  private static Set<Path> unreachablePages(Path root) throws IOException {
    Map<Path, Page> unvisited = pagesUnder(root);
    Deque<Path> next = new ArrayDeque<>(List.of(root.resolve("README.md")));
    while (!next.isEmpty()) {
      Page page = unvisited.remove(next.remove());
      if (page != null) {
        page.links.forEach(link -> next.add(page.fileOf(link)));
      }
    }
    return unvisited.keySet();
  }

  private static Map<Path, Page> pagesUnder(Path root) throws IOException {
    Map<Path, Page> pages = new TreeMap<>();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            // Hidden folders, build output and downloaded packages hold no pages of ours.
            return !folder.equals(root)
                    && folder.getFileName().toString().matches("\\..*|target|node_modules")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (file.toString().endsWith(".md")) {
              Page page = new Page(file);
              Parser.builder().build().parse(Files.readString(file)).accept(page);
              pages.put(file, page);
            }
            return FileVisitResult.CONTINUE;
          }
        });
    assertThat(pages).containsKey(root.resolve("README.md"));
    return pages;
  }

  /** Collects one file's relative links, and the anchors that GitHub gives its headings. */
  private static final class Page extends AbstractVisitor {
    final Path file;
    final List<URI> links = new ArrayList<>();
    final Set<String> anchors = new HashSet<>();
    private final IdGenerator ids = IdGenerator.builder().build();

    Page(Path file) {
      this.file = file;
    }

    Path fileOf(URI link) {
      return link.getPath().isEmpty() ? file : file.resolveSibling(link.getPath()).normalize();
    }

    @Override
    public void visit(Heading heading) {
      anchors.add(ids.generateId(TextContentRenderer.builder().build().render(heading).strip()));
      visitChildren(heading);
    }

    @Override
    public void visit(Link link) {
      addIfRelative(link.getDestination());
      visitChildren(link);
    }

    @Override
    public void visit(Image image) {
      addIfRelative(image.getDestination());
    }

    private void addIfRelative(String destination) {
      URI link = URI.create(destination);
      if (!link.isAbsolute()) {
        links.add(link);
      }
    }
  }
}
