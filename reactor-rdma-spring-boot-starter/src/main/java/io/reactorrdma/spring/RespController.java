package io.reactorrdma.spring;

import io.reactorrdma.api.RespService;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.stereotype.Component;

/**
 * Marks a bean whose {@link RespService} interfaces and {@link RespCommand} methods the RESP server
 * serves. The server starts when {@code reactor.rdma.server.port} is set.
 */
@Component
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface RespController {}
