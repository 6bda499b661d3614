/** Typed services over RESP. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.reactorrdma.service {
  requires transitive io.reactorrdma.api;
  requires transitive io.reactorrdma.client;
  requires transitive io.reactorrdma.server;
  requires io.leangen.geantyref;
  requires static com.fasterxml.jackson.annotation;
  requires static jakarta.validation;
  requires static kotlin.reflect;
  requires static kotlin.stdlib;
  requires static kotlinx.coroutines.core;
  requires static kotlinx.coroutines.reactive;
  requires static kotlinx.coroutines.reactor;
  requires static spring.core;
  requires static tools.jackson.databind;

  exports io.reactorrdma.service;
}
