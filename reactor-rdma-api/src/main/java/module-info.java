/** The annotations of a typed service's interface. */
module io.reactorrdma.api {
  requires static transitive org.jspecify;

  exports io.reactorrdma.api;
}
