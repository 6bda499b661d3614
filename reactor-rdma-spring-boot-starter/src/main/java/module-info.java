/** The Spring Boot starter. It is open because Spring makes its beans by reflection. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
open module io.reactorrdma.spring {
  requires transitive io.reactorrdma.service;
  requires io.netty.transport.unix.common;
  requires io.reactorrdma.grpc;
  requires org.slf4j;
  requires spring.aop;
  requires spring.beans;
  requires spring.boot;
  requires spring.boot.autoconfigure;
  requires spring.context;
  requires spring.core;
  requires static io.grpc;
  requires static io.grpc.netty;
  requires static jakarta.validation;
  requires static lettuce.core;
  requires static micrometer.core;
  requires static micrometer.observation;
  requires static org.junit.jupiter.api;
  requires static reactor.netty.http;
  requires static spring.boot.data.redis;
  requires static spring.boot.health;
  requires static spring.boot.http.client;
  requires static spring.boot.reactor.netty;
  requires static spring.boot.test;
  requires static spring.boot.test.autoconfigure;
  requires static spring.boot.web.server;
  requires static spring.cloud.commons;
  requires static spring.data.redis;
  requires static spring.grpc.core;
  requires static spring.security.core;
  requires static spring.security.oauth2.core;
  requires static spring.security.oauth2.jose;
  requires static spring.security.oauth2.resource.server;
  requires static spring.test;
  requires static spring.web;
  requires static spring.webflux;
  requires static tools.jackson.databind;

  exports io.reactorrdma.spring;
  exports io.reactorrdma.spring.test;
}
